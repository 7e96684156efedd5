// What is true of each cause in general. Diagnoses take their defaults from here, and docs/causes.md is made from it.
import type { Cause, Diagnosis, Symptom } from '../model/diagnosis.ts';
import type { NextStep } from './next-step.ts';

export interface CauseEntry {
  /** Where it usually turns up. */
  readonly symptom: Symptom | 'any';
  readonly recognised: string;
  readonly advice: string;
  readonly newPodHelps: Diagnosis['newPodHelps'];
  readonly step: NextStep;
}

export const CATALOGUE: Readonly<Record<Cause, CauseEntry>> = {
  'exits-cleanly': {
    symptom: 'crash-loop',
    recognised: 'The container exits 0 and is restarted, and no probe stopped it.',
    advice:
      "A container that is restarted must keep running in the foreground. If this is one-shot work, run it as a Job or CronJob. Otherwise check that `command` does not replace the image's entrypoint, and that the program does not wait on a closed stdin or put itself in the background.",
    newPodHelps: 'no',
    step: 'spec',
  },
  'out-of-memory': {
    symptom: 'crash-loop',
    recognised:
      "The container ended as `OOMKilled`, or its log ends with a runtime's own out-of-memory error (JVM, Node.js, Go, Python, .NET, Ruby, Rust, PHP, C++) or a shell's report that its child was killed. Exit 137 alone is not enough.",
    advice: 'Raise the memory limit, or find what makes the program use more than it should.',
    newPodHelps: 'no',
    step: 'describe',
  },
  'memory-limit-too-small': {
    symptom: 'crash-loop',
    recognised:
      'The runtime refuses the memory limit or is killed by it before the program starts. A limit such as `512m` is half a byte.',
    advice: 'Raise `resources.limits.memory`: the container runtime itself needs 6 to 12Mi to start a process.',
    newPodHelps: 'no',
    step: 'spec',
  },
  'probe-failed': {
    symptom: 'crash-loop',
    recognised:
      'Events say that a liveness or startup probe failed, and the last run fits: it lasted long enough and ended as a stopped process does. Once those Events are gone, a run that ends on a signal just when the probe would give up. Also a running container whose readiness probe keeps failing.',
    advice:
      "Check the probe's path, port and timeout against what the program serves. Give a slow starter a `startupProbe` that allows it enough time.",
    newPodHelps: 'maybe',
    step: 'describe',
  },
  'wrong-architecture': {
    symptom: 'crash-loop',
    recognised: "`exec format error`, or a complaint about the CPU's instruction set, in the log or from the runtime.",
    advice:
      "Build the image for the node's architecture, or for several, or pin the pod with a `kubernetes.io/arch` node selector. A script with no `#!` line fails in the same way.",
    newPodHelps: 'no',
    step: 'nodes',
  },
  'command-not-found': {
    symptom: 'crash-loop',
    recognised:
      'The runtime or a shell cannot find the program, its interpreter or a shared library; or exit 127 with nothing in the log.',
    advice:
      'Check `command` and `args` against what the image holds. If the file is there, its interpreter or loader is not: look for Windows line endings in a script, or a glibc binary in an Alpine image.',
    newPodHelps: 'no',
    step: 'spec',
  },
  'permission-denied': {
    symptom: 'crash-loop',
    recognised:
      "The program may not be executed, or the error that ends its log is the kernel's refusal: `permission denied`, `operation not permitted`, `read-only file system`.",
    advice:
      "Compare the pod's `securityContext` with what the image needs: `runAsUser`, `fsGroup` for a volume, a writable `emptyDir` under `readOnlyRootFilesystem`, a capability, or the file's execute bit.",
    newPodHelps: 'no',
    step: 'spec',
  },
  'fatal-signal': {
    symptom: 'crash-loop',
    recognised:
      'The process or its child died of SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGFPE, SIGTRAP or SIGSYS, and the log shows no ordinary error behind it.',
    advice:
      "This is a fault in native code, or a binary that does not suit the node's CPU or kernel. Go back to the last image that worked, and report the lines before the crash to its makers.",
    newPodHelps: 'maybe',
    step: 'logs',
  },
  'dependency-unreachable': {
    symptom: 'crash-loop',
    recognised:
      'The error that ends the log is a refused, timed-out or unresolved connection. An earlier one that the program survived does not count. Also a program that fails while it keeps waiting for a service, and an init container that has waited ten minutes for one.',
    advice:
      'Check that the service it calls is up and has endpoints, that its name and port are right, and that no network policy or security group is in the way. The pod recovers by itself once it can connect.',
    newPodHelps: 'maybe',
    step: 'logs',
  },
  'stale-mount': {
    symptom: 'crash-loop',
    recognised:
      'A mount of this pod has gone bad: a `subPath` whose source was replaced, a stale NFS handle, or a FUSE mount whose daemon restarted.',
    advice:
      'Delete the pod. Restarts reuse the broken mount, and a new pod gets a new one. Mount a whole ConfigMap or Secret rather than a `subPath` if it is edited in place.',
    newPodHelps: 'yes',
    step: 'delete',
  },
  'mesh-not-ready': {
    symptom: 'crash-loop',
    recognised: 'The init container with which Istio, Linkerd or Kuma checks its traffic redirection fails.',
    advice:
      "Delete the pod: its network was set up before the mesh's CNI plugin was ready on the node, and only a new pod repeats that step. If new pods fail too, check the mesh's CNI DaemonSet.",
    newPodHelps: 'yes',
    step: 'delete',
  },
  'app-error': {
    symptom: 'crash-loop',
    recognised:
      'The program exits with an error of its own, and its log shows none of the other causes. The evidence is the root exception or the fatal line.',
    advice:
      'The program gave up by itself. Fix what its log complains of, or go back to the last version and configuration that worked.',
    newPodHelps: 'maybe',
    step: 'logs',
  },
  'image-not-found': {
    symptom: 'image-pull',
    recognised: 'The registry says that the repository, tag or digest does not exist.',
    advice:
      "Check the image's name and tag for a typing mistake, and that the build pushed it and no lifecycle rule removed it.",
    newPodHelps: 'no',
    step: 'describe',
  },
  'image-denied': {
    symptom: 'image-pull',
    recognised:
      'The registry answers 401 or 403, the node has no credentials for it, or a signature policy rejects the image.',
    advice:
      'Check that the pod has an `imagePullSecrets` entry for this registry and that its token has not expired. Some registries give the same answer for a repository that does not exist. A secret added to the service account reaches only new pods.',
    newPodHelps: 'maybe',
    step: 'describe',
  },
  'image-rate-limited': {
    symptom: 'image-pull',
    recognised: "The registry answers 429 or reports a used-up quota, or the kubelet's own `pull QPS exceeded`.",
    advice:
      'Pull with credentials, or through a mirror such as an ECR pull-through cache. The kubelet keeps trying, and a new pod only adds to the pulls.',
    newPodHelps: 'no',
    step: 'describe',
  },
  'image-registry-unreachable': {
    symptom: 'image-pull',
    recognised: 'The pull fails on DNS, a refused or timed-out connection, a proxy, or a 5xx answer.',
    advice:
      "Check the registry's host name and the way to it from the node: pulls use the node's DNS, routes and proxy, not the pod's.",
    newPodHelps: 'maybe',
    step: 'node',
  },
  'image-certificate': {
    symptom: 'image-pull',
    recognised: "The registry's TLS certificate is expired, untrusted or for another name, or it does not speak TLS.",
    advice:
      "Renew or correct the registry's certificate, or add its authority to the container runtime's trust on every node.",
    newPodHelps: 'no',
    step: 'describe',
  },
  'image-platform': {
    symptom: 'image-pull',
    recognised: "The image has no variant for the node's architecture or operating system.",
    advice:
      'Publish the image for this platform, or pin the pod to nodes that it supports with a `kubernetes.io/arch` or `kubernetes.io/os` node selector.',
    newPodHelps: 'no',
    step: 'nodes',
  },
  'image-invalid': {
    symptom: 'image-pull',
    recognised:
      "The image's name cannot be parsed or is an ambiguous short name, or its manifest or layers are in a form that the runtime cannot use.",
    advice:
      'Write the image as `registry/repository:tag`, in lower case, and look for a template variable that was left empty or unexpanded.',
    newPodHelps: 'no',
    step: 'spec',
  },
  'image-never-pull': {
    symptom: 'image-pull',
    recognised: '`ErrImageNeverPull`.',
    advice: 'Set `imagePullPolicy: IfNotPresent`, or load the image on every node that may run the pod.',
    newPodHelps: 'no',
    step: 'spec',
  },
  'disk-full': {
    symptom: 'image-pull',
    recognised:
      '`no space left on device` while pulling, while creating the container, or as the error that ends its log. Also a program that stops because its own check finds no room.',
    advice: 'Free space on the node, or give nodes a larger disk. A new pod helps only if it lands on another node.',
    newPodHelps: 'maybe',
    step: 'node',
  },
  'config-missing': {
    symptom: 'not-starting',
    recognised:
      'A Secret, ConfigMap, key or SecretProviderClass that an environment variable or a volume refers to does not exist. For a volume, only Events say so.',
    advice:
      "Create it in the pod's namespace, correct the reference, or mark it `optional`. The pod starts by itself once it exists.",
    newPodHelps: 'no',
    step: 'config',
  },
  'security-context': {
    symptom: 'not-starting',
    recognised:
      "The kubelet or the runtime refuses the container's user, capabilities, sysctls, or its seccomp, AppArmor or SELinux settings.",
    advice:
      'Make the `securityContext` fit the image and the node. With `runAsNonRoot`, set `runAsUser` to a number other than 0.',
    newPodHelps: 'no',
    step: 'spec',
  },
  'volume-unavailable': {
    symptom: 'not-starting',
    recognised: 'Events say that a volume cannot be attached or mounted, and nothing later shows that it was.',
    advice:
      'Check the claim and its volume, that the CSI driver runs on this node, and that the node can reach the storage.',
    newPodHelps: 'maybe',
    step: 'claims',
  },
  'sandbox-failed': {
    symptom: 'not-starting',
    recognised:
      "The pod's sandbox or network cannot be set up, for another reason than a lack of addresses, or it is rebuilt again and again.",
    advice:
      "The fault is the node's: check its CNI pod and its container runtime. A new pod helps only if it lands on another node.",
    newPodHelps: 'maybe',
    step: 'node-pods',
  },
  'no-pod-ip': {
    symptom: 'not-starting',
    recognised: 'The CNI plugin (AWS VPC CNI, host-local, Calico, Cilium, Azure, Whereabouts) has no address to give.',
    advice:
      "The node's or the subnet's addresses are used up. Add address space, or lower the number of pods per node, and look for leaked reservations.",
    newPodHelps: 'maybe',
    step: 'node-pods',
  },
  unschedulable: {
    symptom: 'not-starting',
    recognised:
      "The scheduler finds no node or cannot bind a volume, a scheduling gate holds the pod, or the chosen node turned it away. Pods in Kueue's queue are not reported.",
    advice: "Add a node that fits, or change the pod's requests, node selector, affinity or tolerations.",
    newPodHelps: 'no',
    step: 'describe',
  },
  'stuck-terminating': {
    symptom: 'terminating',
    recognised:
      "The pod is still there a minute after its grace period. The evidence names the finalizer, the webhook or the kubelet's error.",
    advice:
      'Find what holds it before forcing anything: a forced delete removes the record, but not a process that still runs, and it does not get past a finalizer.',
    newPodHelps: 'maybe',
    step: 'describe',
  },
  'node-lost': {
    symptom: 'terminating',
    recognised:
      "The pod's Node is deleted, has stopped reporting, or has not been ready for five minutes. The pod need not be terminating.",
    advice:
      'Bring the node back, or make sure that the machine is off and delete its Node. Until then a forced delete risks two copies of a stateful pod.',
    newPodHelps: 'yes',
    step: 'node',
  },
  evicted: {
    symptom: 'failed',
    recognised:
      'The kubelet stopped or refused the pod because the node ran short, or because the pod outgrew its storage limit.',
    advice:
      'Set requests to what the pod really uses, or give the nodes more room. The failed pod is only a record, and can be deleted.',
    newPodHelps: 'maybe',
    step: 'node',
  },
  'node-shutdown': {
    symptom: 'failed',
    recognised: 'The kubelet stopped or refused the pod because its node was shutting down.',
    advice:
      'Nothing is wrong with the workload. Its controller, if it has one, makes a new pod; this one is only a record, and can be deleted.',
    newPodHelps: 'yes',
    step: 'delete',
  },
  'job-cannot-create-pods': {
    symptom: 'job-stalled',
    recognised: 'An unfinished Job has no pod, and its Events say `FailedCreate`.',
    advice:
      'Remove what refuses the pod. The Job keeps trying, and never fails by itself unless it has `activeDeadlineSeconds`.',
    newPodHelps: 'no',
    step: 'describe',
  },
  'job-sidecar-running': {
    symptom: 'job-stalled',
    recognised:
      "A batch pod's main container has ended, and each container still running is a known helper, serves a port, idles in a loop, or has outlived it by an hour.",
    advice:
      'Make the helper a native sidecar, that is, an init container with `restartPolicy: Always`, or have the work tell it to stop. Until then the Job never finishes.',
    newPodHelps: 'no',
    step: 'spec',
  },
  'cannot-create-pods': {
    symptom: 'no-pods',
    recognised:
      'A Deployment, ReplicaSet, ReplicationController, StatefulSet or DaemonSet still lacks a pod that it was refused two minutes ago or more. Its `ReplicaFailure` condition or its `FailedCreate` Events say by what.',
    advice: 'Remove what refuses the pod. The controller keeps trying, with pauses of up to 17 minutes.',
    newPodHelps: 'no',
    step: 'describe',
  },
  'deadline-exceeded': {
    symptom: 'job-failed',
    recognised:
      "The Job ran past its `activeDeadlineSeconds`. A Job that fails for another reason has its last pod's cause. Neither is reported after 24 hours, once a later run has succeeded, or if podmedic failed it.",
    advice: 'Raise `activeDeadlineSeconds`, or find what made this run slow. The controller has deleted its pods.',
    newPodHelps: 'no',
    step: 'describe',
  },
  'job-hung': {
    symptom: 'overdue',
    recognised:
      "A Job has run for ten minutes, and five times as long as its CronJob's longest successful run. Or it has made a `Forbid` CronJob miss two runs, and has taken twice as long as any successful one.",
    advice:
      'Read its log to see what it waits for, then end it. `activeDeadlineSeconds` in the Job template ends the next one that hangs.',
    newPodHelps: 'no',
    step: 'describe',
  },
  'init-hung': {
    symptom: 'overdue',
    recognised: 'An init container of a long-running pod has been running for 30 minutes.',
    advice:
      'An init container must end. If it is meant to keep running, make it a sidecar with `restartPolicy: Always`. Otherwise read its log to see what it waits for.',
    newPodHelps: 'no',
    step: 'logs',
  },
  'schedule-missed': {
    symptom: 'overdue',
    recognised:
      'A CronJob that is not suspended has missed two runs since it last ran or was edited, and no other finding explains that.',
    advice:
      "Read the CronJob's Events. Its Jobs may be refused, its `startingDeadlineSeconds` may be too short, or the controller manager may be down.",
    newPodHelps: 'no',
    step: 'describe',
  },
  'rollout-stalled': {
    symptom: 'overdue',
    recognised:
      'A Deployment that is not paused is past its `progressDeadlineSeconds`, and no other finding explains that.',
    advice: "Look at the new revision's pods. If they are only slow to start, raise `progressDeadlineSeconds`.",
    newPodHelps: 'no',
    step: 'pods',
  },
  unknown: {
    symptom: 'any',
    recognised:
      'The evidence does not say: Events have expired, the log could not be read, or nothing in them is recognised.',
    advice:
      "Read the pod's status, Events and logs. Events are kept for about an hour, so a new pod may show what this one no longer does.",
    newPodHelps: 'maybe',
    step: 'describe',
  },
};
