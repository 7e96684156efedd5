# yaml-language-server: $schema=../../schemas/policies.schema.json
# Each kind of trouble gets the remedy that fits it. Read docs/cures.md, try it in dry-run, and then enforce it.
version: 1
mode: dry-run

policies:
  # The fault is this pod's alone, such as a lock left in an emptyDir.
  - name: new-pod
    when: { remedy: new-pod, for: 2m }
    then: { action: delete-pod }

  # The node is Ready, and breaks the pods of several workloads.
  - name: bad-node
    when: { remedy: other-node, for: 2m }
    then: { action: quarantine-node }

  # A rollback does not reverse a migration. Remove this where old code cannot run on new data.
  - name: bad-release
    when: { symptom: [crash-loop, image-pull, not-starting, no-pods], remedy: rollback, for: 2m }
    then: { action: rollback }

  # This runs work again. Keep it only for Jobs that are safe to repeat.
  - name: starved-jobs
    when: { symptom: job-failed, remedy: fix }
    then: { action: rerun-job, fixes: [memory], maxMemory: 8Gi, attempts: 2 }

  # These pods work between their kills, or have no template to patch, so they get their memory in place.
  - name: starved-now-and-then
    when: { symptom: recurring-crash, causes: [out-of-memory/limit] }
    then: { action: resize-pod, maxMemory: 4Gi, attempts: 2 }
  - name: starved-job-pods
    match: { kinds: [Job] }
    when: { symptom: crash-loop, causes: [out-of-memory/limit], restarts: 2 }
    then: { action: resize-pod, maxMemory: 8Gi, attempts: 2 }

  # Where Argo CD or Flux owns the template, a memory fix goes on to resize-pod.
  - name: more-memory
    when: { remedy: fix, causes: [out-of-memory, memory-limit-too-small], for: 2m }
    then:
      - { action: apply-fix, fixes: [memory], maxMemory: 4Gi, attempts: 3 }
      - { action: resize-pod, maxMemory: 4Gi, attempts: 3 }

  - name: known-fixes
    when: { remedy: fix, for: 2m }
    then: { action: apply-fix, fixes: [startup-time, probe-port, writable-dir, stdin], attempts: 3 }

  # Once the database is back, its clients need not sit out five minutes of back-off.
  - name: skip-the-back-off
    when: { remedy: wait, for: 1m }
    then: { action: delete-pod, waitUntil: cleared }

  - name: tell-about-the-rest
    when: { for: 10m }
    then: { action: notify }
