// Pull errors, as containerd, CRI-O and dockershim pass them on from the registries.
import type { Cause, EvidenceLine } from '../../model/diagnosis.ts';
import { bounded, eventLine } from '../events.ts';
import { anyOf, firstMatch } from '../patterns.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';

interface Wording {
  readonly cause: Cause;
  readonly pattern: RegExp;
  readonly why: string;
  readonly advice?: string;
}

/**
 * In order. The kubelet tries each credential and reports every answer, so one that only an authorised client could
 * get, such as "not found", goes before a refusal.
 */
const WORDINGS: readonly Wording[] = [
  {
    cause: 'image-never-pull',
    pattern: /ErrImageNeverPull|pull policy of Never/,
    why: 'it is not on the node, and the pull policy is Never',
  },
  {
    cause: 'disk-full',
    pattern: /no space left on device|disk quota exceeded|not enough space on the disk/i,
    why: "the node's disk is full",
  },
  {
    cause: 'image-invalid',
    pattern: /short[- ]name (?:mode is enforcing|resolution enforced|.{0,300}did not resolve)/i,
    why: 'the runtime does not accept a name without a registry',
  },
  {
    cause: 'image-invalid',
    pattern: anyOf(
      /InvalidImageName|invalid reference format|couldn't parse image|must be lowercase|invalid checksum digest|unsupported digest algorithm/,
    ),
    why: 'that is not a valid image name',
  },
  {
    cause: 'image-platform',
    pattern: anyOf(
      /no match for platform|no matching manifest for|no (?:image|supported platform) found in (?:manifest list|image index)/,
      /cannot be used on this platform|does not match the (?:specified|expected) platform|image is incompatible with a|does not match the host operating system/,
    ),
    why: "it is not built for the node's platform",
  },
  {
    cause: 'image-invalid',
    pattern: anyOf(
      /schema ?1|manifest\.v1\+(?:pretty)?(?:jws|json)\\?" is no longer|Image Format v1|unsupported (?:manifest |config )?media ?type|unknown image config media type/,
      /invalid tar header|mismatched image rootfs|wrong diff id|max depth exceeded|unsupported image-specific operation|invalid rootfs in image/,
    ),
    why: 'its format is one that the runtime cannot use',
    advice:
      'Rebuild the image with a current tool and push it again, and check that the name is that of a container image rather than a chart or other artifact.',
  },
  {
    cause: 'image-rate-limited',
    pattern: anyOf(
      /toomanyrequests|too many requests|(?:status|code|HTTP):? 429\b|rate limit|(?:rate|data limit|quota) exceeded|over the account limit|ThrottlingException/,
    ),
    why: 'the registry is limiting pulls',
  },
  {
    cause: 'image-certificate',
    pattern: /server gave HTTP response to HTTPS client|does not look like a TLS handshake/,
    why: 'the registry does not speak TLS',
    advice:
      "Serve the registry over TLS, or list it as a plain-HTTP host in the container runtime's settings on every node.",
  },
  {
    cause: 'image-certificate',
    pattern: /x509:|failed to verify certificate|tls: (?:bad|expired|unknown|handshake failure|certificate)/i,
    why: "the node does not accept the registry's certificate",
  },
  {
    // containerd ends this with "not found", but a proxy's page and a registry's error page read the same.
    cause: 'unknown',
    pattern: /unexpected media type text\/html/,
    why: 'a web page came back in its place',
    advice:
      "Check that the name's host is a registry rather than its web site, that the tag exists, and that no proxy or mirror answers for it.",
  },
  {
    cause: 'image-not-found',
    pattern: anyOf(
      /manifest[ _]unknown|name[ _]unknown|not known to registry|does not exist in the registry|was deleted or has expired|ImageNotFound|RepositoryNotFound/,
      /\b(?:project|namespace|organi[sz]ation) \S{1,200} (?:was )?not found/,
      /(?:manifest for|tag|image|artifact|repository) \S{0,300} ?not found(?!: does not exist or no pull)|(?:status|code|HTTP):? 404\b|404 (?:page )?not found|\b410 Gone/,
      /^(?!.{0,8192}(?:content digest|snapshot|lease) \S{1,200}(?: does not exist)?: not found).{0,8192}: not found(?!: does not exist)/,
    ),
    why: 'the registry does not have it',
  },
  {
    cause: 'image-registry-unreachable',
    pattern: /Proxy Authentication Required|(?:Head|Get) \S{0,4}: Forbidden/,
    why: 'a proxy refuses the connection to the registry',
  },
  {
    cause: 'image-denied',
    pattern: /SignatureValidationFailed|signature validation failed|Source image rejected/i,
    why: "the node's signature policy rejects it",
    advice: "Sign the image with a key that the nodes trust, or change the container runtime's signature policy.",
  },
  {
    cause: 'image-denied',
    pattern: anyOf(
      /unauthori[sz]ed|forbidden|(?<!: permission )\bdenied\b|not authorized|authentication (?:is )?required|authorization failed|insufficient_scope/,
      /no basic auth credentials|no pull access|(?:invalid|incorrect) username|token has expired|(?:status|code|HTTP):? 40[13]\b|Please login/,
      /402 Payment Required|412 Precondition Failed|unable to parse json key|invalid_grant|requester pays bucket/,
    ),
    why: 'the registry refuses access, or hides that there is no such repository',
  },
  {
    cause: 'image-registry-unreachable',
    pattern: anyOf(
      /no such host|server misbehaving|name resolution|dial (?:tcp|udp)|connection (?:refused|reset)|no route to host|network is unreachable/,
      /timeout(?!=)|\btimed out\b|proxyconnect|RegistryUnavailable|failed to do request|\bEOF\b|no progress in|stream error: |http2: /,
      /(?:status|code|HTTP):? 5\d\d\b|Service Unavailable|Bad Gateway|Gateway Time-?out|Internal Server Error/,
    ),
    why: 'the node cannot reach the registry',
  },
];

/** These come and go around a lasting error, so they count only where nothing else is said. */
const PASSING: readonly Wording[] = [
  {
    cause: 'image-rate-limited',
    pattern: /pull QPS exceeded/,
    why: 'the kubelet is limiting its own pulls',
    advice:
      'This usually clears within a minute. If it does not, raise `registryPullQPS` and `registryBurst` on the kubelet.',
  },
  {
    cause: 'image-registry-unreachable',
    pattern: /deadline exceeded|context canceled/,
    why: 'the pull does not finish in time',
    advice:
      "Check the node's connection to the registry. For a very large image, raise the runtime's pull timeout or use a nearer mirror.",
  },
];

/** Leaves the registry's last word, without names and addresses: an image may well be called `forbidden-page:404`. */
function answerIn(message: string, image: string): string {
  const repository = /([^/:@]{1,128})(?::[^/]{0,128})?(?:@.{0,200})?$/.exec(image.slice(-400))?.[1] ?? '';
  return message
    .replace(/\(Mirrors also failed: .{0,6000}\]\)|; artifact err: .{0,6000}/s, '')
    .replace(/https?:\/\/[^\s"\\]{1,2000}(?<!:)/g, '')
    .replace(/[\w./:@-]{1,600}(?<!:)/g, (word) =>
      word === image || (repository !== '' && word.includes(`/${repository}`)) ? 'IMAGE' : word,
    )
    .replaceAll('\n', ' ');
}

/** What the kubelet has said of this pull, newest first. Older kubelets say why only in Events. */
function messagesOf({ container, containers, events }: Subject, image: string): EvidenceLine[] {
  const waiting = container?.status.state?.waiting;
  const told = events.filter(({ reason, message, container: about }) => {
    if (reason !== 'Failed' && reason !== 'InspectFailed') return false;
    // The image of a running pod can be edited, and its old Events stay.
    const named = /^Failed to pull image "([^"]{1,600})"/.exec(message)?.[1];
    if (named === undefined) return about !== undefined || containers.length === 1;
    return image === '' || named.includes(image) || image.includes(named);
  });
  return [{ source: 'status', text: `${waiting?.reason ?? ''}: ${bounded(waiting?.message)}` }, ...told.map(eventLine)];
}

function refine(verdict: RuleResult, { events }: Subject, image: string, said: string): RuleResult {
  if (verdict.cause !== 'image-denied') return verdict;
  // Docker Hub words a missing repository as a refusal, but its top level has no private ones.
  if (/docker\.io\/library\//.test(said) && /repository does not exist|access to the resource is denied/.test(said)) {
    return {
      ...verdict,
      cause: 'image-not-found',
      summary: `The image ${image} names no registry, and Docker Hub has no such image.`,
      advice: "Put the registry and the repository's owner in front of the name, or correct its spelling.",
    };
  }
  const secret = events.find(({ reason }) => reason === 'FailedToRetrieveImagePullSecret');
  if (secret) {
    const advice = "The pull secret that the pod names does not exist. Create it in the pod's namespace.";
    return {
      ...verdict,
      evidence: [...verdict.evidence, eventLine(secret)],
      advice,
      step: 'config',
      newPodHelps: 'no',
    };
  }
  if (!image.includes('.dkr.ecr.')) return verdict;
  const advice =
    "The node's IAM role, or the Fargate pod execution role, pulls from ECR. It needs `ecr:GetAuthorizationToken`, `ecr:BatchGetImage` and `ecr:GetDownloadUrlForLayer`, and a repository in another account must allow it too. Check the account and region in the name.";
  return { ...verdict, advice, newPodHelps: 'no' };
}

export const pullFailed: Rule = (subject) => {
  const image = bounded(subject.container?.spec.image ?? subject.container?.status.image);
  const messages = messagesOf(subject, image).slice(0, 50);
  for (const wordings of [WORDINGS, PASSING]) {
    for (const said of messages) {
      const match = firstMatch(wordings, answerIn(said.text, image));
      if (!match) continue;
      const summary = `${subject.who} cannot get its image ${image}: ${match.why}.`;
      return refine({ cause: match.cause, summary, advice: match.advice, evidence: [said] }, subject, image, said.text);
    }
  }
  const detail = messages.find(({ text }) => text.includes('Failed to pull image'));
  return {
    cause: 'unknown',
    summary: `${subject.who} cannot get its image ${image}, and the evidence does not say why.`,
    evidence: [messages[0], detail, line('spec', `image: ${image}`)],
    advice:
      "The registry's answer shows in the pod's status for a moment at each new try, and in Events until they expire. Watch the pod, or pull the image on the node with `crictl pull`.",
  };
};
