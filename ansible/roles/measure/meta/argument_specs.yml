---
argument_specs:
  main:
    short_description: Run one boot's jobs as a detached batch, and fetch their output
    options: &batch
      measure_batch_file:
        description: On the controller. The devices to prepare and the jobs to run, as JSON.
        required: true
      measure_folder:
        description: On the controller. Receives the raw output.
        required: true
      measure_reconnect_timeout:
        description: For how many seconds to try to reach the batch again after losing the connection.
        type: int
        default: 120
      measure_timeout:
        description: In seconds, after which the batch counts as hung; 0 for never. By default, the plan's.
        type: int
  collect:
    short_description: Wait for a batch that was started earlier, and fetch its output
    options: *batch
  stop:
    short_description: End a run's batch and remove its files
    options:
      measure_run:
        description: The run's ID. Without one, every batch of a managed host ends.
