---
- name: Run the driver's installer, detached
  gpulab.stack.installer:
  register: __nvidia_driver_job
  until: __nvidia_driver_job.finished | default(true)
  retries: 120  # Each try waits up to a minute on the host.
  delay: 1
