// What comes before any container: volumes, then the sandbox and its network. Only Events show these failing.
import { type EventFacts, eventLine } from '../events.ts';
import { anyOf, firstMatch } from '../patterns.ts';
import type { Rule, RuleResult, Subject } from '../rule.ts';
import { missingConfig } from './config.ts';
import { killedAtStart } from './out-of-memory.ts';
import { NODE_DISK_FULL } from './runtime.ts';

const VOLUME_FAILURE =
  /^(?:FailedMount|FailedAttachVolume|FailedMapVolume|FailedBinding|FailedPrepareDynamicResources)$/;
const SANDBOX_FAILURE = /^(?:FailedCreatePodSandBox|FailedCreatePodContainer|NetworkNotReady|FailedPodSandBoxStatus)$/i;
/** The kubelet gets to these only once the volumes and the sandbox are there. */
const SET_UP_DONE = /^(?:Pulling|Pulled|Created|Started)$/;

/** Says that a mount is late, and not why. */
const VAGUE_MOUNT =
  /Unable to (?:attach or )?mount volumes.{0,4000}(?:timed out|timeout expired|deadline exceeded)|failed to sync \w{1,12} cache|not registered$/s;

type Detail = Pick<RuleResult, 'advice' | 'step' | 'newPodHelps' | 'isNodeSide' | 'isBlocked'> & {
  readonly pattern: RegExp;
};

const VOLUME_DETAILS: readonly Detail[] = [
  {
    pattern: /Multi-Attach|VolumeInUse|already (?:exclusively )?attached/,
    advice:
      'The volume is still attached to another node. After a lost node that clears in about seven minutes. If another pod still uses it, stop that one; a Deployment with such a volume needs `strategy: Recreate`.',
    newPodHelps: 'no',
  },
  {
    pattern: /not found in the list of registered CSI drivers|does not contain driver/,
    advice:
      "The volume's CSI driver is not running on this node. Check that it is installed, and that its DaemonSet tolerates the node's taints.",
    step: 'node-pods',
    isNodeSide: true,
  },
  {
    pattern: /hostPath type check failed/,
    advice: 'The `hostPath` does not exist on this node, or is of another type than the spec says.',
    isBlocked: false,
    step: 'spec',
  },
  {
    pattern: /failed to mount secrets store objects/,
    advice:
      "The secrets provider cannot fetch what the SecretProviderClass lists. Check that each secret exists and that the pod's identity may read it.",
    step: 'describe',
    newPodHelps: 'no',
  },
];

const NO_ADDRESS = anyOf(
  /failed to assign an IP address|no (?:free |available |more )?(?:IPs?(?:v[46])?(?:\/Prefix)?|(?:IP )?addresses)(?: addresses)? (?:currently |are )?(?:available|left)/,
  /no (?:available|free) (?:IP|address)|range is full|(?:CIDR ranges|pools?|addresses|subnet) (?:are |is )?(?:exhausted|full)|no more free affine blocks/,
  /InsufficientFreeAddresses|InsufficientCidrBlocks|not enough IPs|Could not allocate IP in range|Assigned 0 out of|IPAM allocated only|NoAvailableAddress|postIpamFailure/,
  /no address allocated|IpNotEnough|IP_SPACE_EXHAUSTED|SubnetIsFull|(?:run|ran) out of (?:IP|address)|insufficient (?:free )?IP/,
);

const SANDBOX_DETAILS: readonly Detail[] = [
  {
    pattern: /dial unix \S{1,200}(?:containerd|crio|docker)\.sock/,
    advice: "The node's container runtime is down. Restart it, or replace the node.",
    step: 'node',
  },
  {
    pattern: /write \S{0,40}\/proc\/sys\/|\bsysctl\b/,
    advice: "The node's kernel refuses one of the pod's `sysctls`. Correct its name or its value.",
    step: 'spec',
    ...{ newPodHelps: 'no', isNodeSide: false, isBlocked: false },
  },
  {
    pattern: /sandbox image|pulling image.{0,200}pause/,
    advice:
      "The node cannot get its pause image, so no pod can start there; the workload's own image is not at fault. Restore that image or replace the node.",
    step: 'node',
  },
  {
    pattern: /no runtime for|RuntimeClass|RuntimeHandler|runtime handler/i,
    advice:
      "The pod's RuntimeClass is not set up on this node. Install its handler, or give the class a node selector.",
    isNodeSide: false,
    isBlocked: false,
    newPodHelps: 'no',
    step: 'spec',
  },
];

function detailsFor(table: readonly Detail[], message: string): Omit<Detail, 'pattern'> {
  const { pattern, ...rest } = firstMatch(table, message) ?? {};
  return rest;
}

function volumeVerdict({ pod }: Subject, failures: readonly EventFacts[], newest: EventFacts): RuleResult {
  const event = failures.find(({ message }) => !VAGUE_MOUNT.test(message)) ?? newest;
  const said = eventLine(event);
  const volume = /for volume "([^"]{1,253})"|unmounted volumes=\[([^\]]{1,253})\]/
    .exec(event.message)
    ?.slice(1)
    .find(Boolean);
  return (
    missingConfig(said, 'A volume of the pod', pod) ?? {
      cause: NODE_DISK_FULL.test(event.message) ? 'disk-full' : 'volume-unavailable',
      summary: `The pod's volume${volume ? ` ${volume}` : ''} cannot be ${event.reason === 'FailedAttachVolume' ? 'attached' : 'mounted'}.`,
      evidence: [said],
      isNodeSide:
        /mount\.\w{1,12}: not found|bad option|unknown filesystem type|csi\.sock/.test(event.message) || undefined,
      ...detailsFor(VOLUME_DETAILS, event.message),
    }
  );
}

function sandboxVerdict(subject: Subject, failures: readonly EventFacts[], newest: EventFacts): RuleResult {
  // A time-out, or the name still reserved by the try that timed out, can follow any error.
  const event =
    failures.find(({ message }) => !/desc = context deadline exceeded$|is reserved|name is reserved/.test(message)) ??
    newest;
  const said = eventLine(event);
  const evidence = [said];
  if (NO_ADDRESS.test(event.message))
    return { cause: 'no-pod-ip', summary: 'The node has no IP address to give the pod.', evidence };
  if (NODE_DISK_FULL.test(event.message))
    return { cause: 'disk-full', summary: "The pod's sandbox cannot be made: the node's disk is full.", evidence };
  const network = /(?<![\w/.-])network(?![\w/-])|NetworkPlugin|NetworkNotReady|\bcni\b/i.test(event.message);
  const tooSmall = network
    ? undefined
    : failures
        .slice(0, 20)
        .map((failure) => killedAtStart(subject, eventLine(failure)))
        .find(Boolean);
  return (
    tooSmall ?? {
      cause: 'sandbox-failed',
      summary: `The node cannot set up the pod's ${network ? 'network' : 'sandbox'}.`,
      evidence,
      ...detailsFor(SANDBOX_DETAILS, event.message),
    }
  );
}

export const setUpFailed: Rule = (subject) => {
  const { events, containers } = subject;
  // The kubelet also reports a volume that it cannot refresh for a running pod, which holds nothing up.
  if (containers.some(({ status }) => status.state?.running)) return undefined;
  const lastOf = (reason: RegExp): number => events.find((event) => reason.test(event.reason))?.last ?? -1;
  const [done, attached] = [lastOf(SET_UP_DONE), lastOf(/^SuccessfulAttachVolume$/)];
  const open = events.filter(({ reason, last }) => last > done && (reason !== 'FailedAttachVolume' || last > attached));

  const volumes = open.filter(({ reason }) => VOLUME_FAILURE.test(reason));
  const sandboxes = open.filter(({ reason }) => SANDBOX_FAILURE.test(reason));
  const [volume, sandbox] = [volumes[0], sandboxes[0]];
  // While the node's network is not ready, the kubelet does not look up the pod's Secrets, and its mounts fail too.
  const sideEffect = sandbox?.reason === 'NetworkNotReady' && volume?.message.endsWith('not registered');
  if (sandbox && (!volume || sandbox.last >= volume.last || sideEffect))
    return sandboxVerdict(subject, sandboxes, sandbox);
  return volume && volumeVerdict(subject, volumes, volume);
};
