version: 1
mode: dry-run # only says what it would do; enforce acts

# The first policy that fits a pod owns it, so Jobs come before the rules for everything.
policies:
  # Waiting will not mend these.
  - name: fail-jobs-that-cannot-start
    match: { kinds: [Job] }
    when:
      symptom: [image-pull, not-starting]
      causes:
        - image-not-found
        - image-denied
        - image-certificate
        - image-platform
        - image-invalid
        - image-never-pull
        - config-missing
        - security-context
      for: 5m
    then: { action: fail-job }

  # These often pass by themselves.
  - name: fail-jobs-that-wait-too-long
    match: { kinds: [Job] }
    when:
      symptom: [image-pull, not-starting, job-stalled]
      causes:
        - image-rate-limited
        - image-registry-unreachable
        - disk-full
        - volume-unavailable
        - sandbox-failed
        - no-pod-ip
        - unschedulable
        - job-cannot-create-pods
      for: 30m
    then: { action: fail-job }

  # At its backoffLimit, the Job controller would delete the pod and its logs.
  - name: fail-jobs-that-crash-in-place
    match: { kinds: [Job] }
    when: { symptom: crash-loop, restarts: 3 }
    then: { action: fail-job }

  - name: restart-crash-loops
    when:
      symptom: crash-loop
      restarts: 5
      # A new pod cannot cure these.
      exceptCauses:
        - exits-cleanly
        - out-of-memory
        - memory-limit-too-small
        - wrong-architecture
        - command-not-found
        - permission-denied
    then: { action: delete-pod, force: true }

  # Long enough that a routine scale-up is not news.
  - name: notify-about-the-rest
    when: { for: 10m }
    then: { action: notify }
