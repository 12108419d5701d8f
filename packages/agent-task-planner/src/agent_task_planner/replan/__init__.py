"""Choosing the next action when tasks can fail.

Only a *gamble* teaches anything: a task that may fail, and has dependants, an alternative or another attempt.
Any other task can wait until a gamble needs it or the gambles are over, when an ordinary selection picks the
rest. So a policy is a choice among gambles, and that is what the searches here branch on.
"""
