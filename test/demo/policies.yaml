version: 1
mode: enforce
limits: { settle: 5s, cooldown: 3s } # minutes in real life; seconds here
policies:
  - name: fail-jobs-that-cannot-start
    match: { kinds: [Job] }
    when: { causes: [config-missing], for: 10s }
    then: { action: fail-job }
  - name: roll-back-bad-images
    when: { causes: [image-not-found], for: 10s }
    then: { action: rollback }
  - name: raise-memory
    when: { remedy: fix, restarts: 2 }
    then: { action: apply-fix, fixes: [memory], maxMemory: 256Mi }
  - name: restart-crash-loops
    when: { symptom: crash-loop, restarts: 2 }
    then: { action: delete-pod, force: true, attempts: 1 }
