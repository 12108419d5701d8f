"""Choosing the next action when tasks can fail.

Only a *gamble* teaches anything: a task that may fail and has live dependants. A sure task can wait until a
gamble needs it, and any other until the gambles are over, when one ordinary solve picks the rest. So a policy
is a choice among gambles, and that is all that the searches here branch on.
"""
