- id: check-plan
  name: Check the plans
  description: Find unknown ids, cycles and other faults in every plan. It runs the powerplan that is on PATH.
  entry: powerplan check-plan --all
  language: system
  # A change to one plan can break another's needs, and a deleted file is never passed to a hook.
  pass_filenames: false
  always_run: true
