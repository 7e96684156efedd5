// Why a claim is not bound, by the volume controller's Events and its rules for matching a volume.
import { listed } from '../../model/input/wording.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { parseQuantity } from '../../model/kubernetes/quantity.ts';
import { describeRequirement, meets, requirementsOf } from '../../model/kubernetes/selector.ts';
import type { PersistentVolume, StorageClass, VolumeClaim } from '../../model/kubernetes/storage.ts';
import type { Subcause } from '../../model/subcause.ts';
import { type EventFacts, eventLine } from '../events.ts';
import { firstMatch } from '../patterns.ts';
import { line, type Refinement } from '../rule.ts';

export interface UnboundClaim {
  readonly claim: VolumeClaim;
  /** Newest first. */
  readonly events: readonly EventFacts[];
  /** Undefined where they could not be read. */
  readonly volumes: readonly PersistentVolume[] | undefined;
  readonly classes: readonly StorageClass[] | undefined;
  readonly isReadOnly: boolean;
}

export const claimsOf = ({ metadata, spec }: Pod): { name: string; isReadOnly: boolean }[] =>
  (spec?.volumes ?? []).flatMap(({ name = '', persistentVolumeClaim: used, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : used?.claimName;
    return claim === undefined ? [] : { name: claim, isReadOnly: used?.readOnly === true };
  });

const FIELDS: Readonly<Partial<Record<Subcause, string>>> = {
  'storage-class': 'storageClassName',
  'claim-size': 'resources.requests.storage',
  'claim-access-mode': 'accessModes',
  'claim-selector': 'selector',
};

const unbound = (
  { metadata: { namespace, name } }: VolumeClaim,
  subcause: Subcause | undefined,
  why: string,
  advice: string,
): Refinement => ({
  subcause,
  summary: `its claim ${name} is not bound${why && `, because ${why}`}`,
  blame: { kind: 'PersistentVolumeClaim', namespace, name, field: (subcause && FIELDS[subcause]) ?? null },
  advice,
  isBlocked: subcause === 'volume-taken' || subcause === 'storage-class',
});

const classOf = ({ spec }: VolumeClaim | PersistentVolume): string => spec?.storageClassName ?? '';
const sizeOf = ({ spec }: PersistentVolume): number => parseQuantity(spec?.capacity?.storage) ?? 0;
const modesOf = ({ spec }: VolumeClaim | PersistentVolume): string => listed(spec?.accessModes ?? [], 'and');

function missingClass({ claim, events, classes, volumes = [] }: UnboundClaim): Refinement | undefined {
  const name = classOf(claim);
  const isTold = events.some(({ message }) => /storageclass\S{0,30} "[^"]{1,253}" not found/.test(message));
  // Volumes that are made by hand can name a class that does not exist.
  if (!isTold || volumes.some((volume) => classOf(volume) === name)) return undefined;
  const others = (classes ?? []).map(({ metadata }) => metadata.name).slice(0, 5);
  const instead = others.length > 0 ? `, or make the claim again with ${listed(others)}` : '';
  return unbound(
    claim,
    'storage-class',
    `its StorageClass ${name} does not exist`,
    `Create the StorageClass ${name}${instead}.`,
  );
}

const BY_NAME = [
  {
    subcause: 'volume-taken',
    pattern: /already bound to a different claim/,
    why: 'the volume that it names belongs to another claim',
  },
  { subcause: 'claim-size', pattern: /requested PV is too small/, why: 'the volume that it names is too small' },
  {
    subcause: 'storage-class',
    pattern: /storageClassName does not match/,
    why: 'the volume that it names is of another class',
  },
  {
    subcause: 'claim-access-mode',
    pattern: /incompatible accessMode/,
    why: 'the volume that it names lacks its access mode',
  },
] as const;

const BY_PROVISIONER = [
  {
    subcause: 'claim-access-mode',
    pattern:
      /capabilit.{0,60}not supported|only supports? ReadWrite|unsupported access mode|invalid AccessModes|Only AccessModes/i,
    why: 'its class does not offer its access mode',
  },
  {
    subcause: 'claim-selector',
    pattern: /Selector is not supported/i,
    why: 'a claim with a selector is never provisioned',
  },
  { subcause: 'storage-class', pattern: /failed to provision volume/i, why: "its class's provisioner fails" },
  {
    subcause: 'storage-class',
    pattern: /waiting for a volume to be created/i,
    why: "its class's provisioner does not answer",
  },
] as const;

function byEvents(
  { claim, events, classes }: UnboundClaim,
  table: typeof BY_NAME | typeof BY_PROVISIONER,
): Refinement | undefined {
  const told = firstMatch<(typeof table)[number]>(table, events.map(({ message }) => message).join('\n'));
  if (!told) return undefined;
  const provisioner =
    classes?.find(({ metadata }) => metadata.name === classOf(claim))?.provisioner ?? 'the provisioner';
  const isProvisioners = table === BY_PROVISIONER && told.subcause === 'storage-class';
  const advice = isProvisioners
    ? `See that ${provisioner} is installed and running, and that it may create volumes.`
    : 'Make the claim again to fit, or give it another volume.';
  return unbound(claim, told.subcause, told.why, advice);
}

/** What Kubernetes, Helm and the tutorials put on a volume, which nobody selects by. */
const ROUTINE_LABEL = /kubernetes\.io\/|helm\.sh\/|^(?:type|chart|release|heritage)$/;

/** `kubectl describe` shows neither the size, nor the access modes, nor the selector of a claim that is not bound. */
function byElimination({ claim, isReadOnly }: UnboundClaim, volume: PersistentVolume): Refinement {
  const { name, labels = {} } = volume.metadata;
  const unseen = 'The input does not show what the claim asks for; "kubectl get pvc -o yaml" does.';
  if (!isReadOnly && volume.spec?.accessModes?.every((mode) => mode === 'ReadOnlyMany')) {
    const advice = `Give the volume ${name} an access mode that lets the pod write.`;
    return unbound(
      claim,
      'claim-access-mode',
      `the free volume ${name} is ReadOnlyMany, and the pod mounts it to write`,
      advice,
    );
  }
  const own = Object.entries(labels)
    .filter(([key]) => !ROUTINE_LABEL.test(key))
    .map((pair) => pair.join('='));
  const orLabels = own.length > 0 ? ` If the claim has a selector, it must fit ${listed(own.slice(0, 3), 'and')}.` : '';
  const size = volume.spec?.capacity?.storage ?? '';
  return unbound(
    claim,
    'claim-size',
    `the free volume ${name}, of ${size}, is most likely too small`,
    `Have the claim ask for at most ${size}, or add a larger volume.${orLabels} ${unseen}`,
  );
}

function misfit(claim: VolumeClaim, volume: PersistentVolume): Refinement[] {
  const { name, labels = {} } = volume.metadata;
  const [asked, size = ''] = [claim.spec?.resources?.requests?.storage, volume.spec?.capacity?.storage];
  const unmet = requirementsOf(claim.spec?.selector)
    .filter((one) => !meets(labels, one))
    .map(describeRequirement);
  const lacksMode = claim.spec?.accessModes?.some((mode) => !volume.spec?.accessModes?.includes(mode));
  return [
    unmet.length > 0 &&
      unbound(
        claim,
        'claim-selector',
        `the free volume ${name} lacks ${listed(unmet, 'and')}`,
        `Label the volume ${name} with ${listed(unmet, 'and')}, or make the claim again without that selector.`,
      ),
    lacksMode &&
      unbound(
        claim,
        'claim-access-mode',
        `it asks for ${modesOf(claim)}, and the free volume ${name} is ${modesOf(volume)}`,
        `Make the claim again as ${modesOf(volume)}, or add a volume that is ${modesOf(claim)}.`,
      ),
    sizeOf(volume) < (parseQuantity(asked) ?? 0) &&
      unbound(
        claim,
        'claim-size',
        `it asks for ${asked ?? ''}, and the free volume ${name} has ${size}`,
        `Make the claim again with at most ${size}, or add a volume of ${asked ?? ''}.`,
      ),
  ].filter((fault) => typeof fault === 'object');
}

function taken(claim: VolumeClaim, { metadata: { name }, spec, status }: PersistentVolume): Refinement {
  const holder = `${spec?.claimRef?.namespace ?? ''}/${spec?.claimRef?.name ?? ''}`;
  const isReleased = status?.phase === 'Released';
  const advice = isReleased
    ? `Once its data may be used again, remove the \`claimRef\` of ${name}. Or add another volume.`
    : 'Add another volume.';
  return {
    ...unbound(
      claim,
      'volume-taken',
      `the volume ${name} ${isReleased ? 'is still reserved for the deleted' : 'belongs to the'} claim ${holder}`,
      advice,
    ),
    blame: { kind: 'PersistentVolume', namespace: null, name, field: 'claimRef' },
  };
}

/** For a claim that no provisioner serves, and that must find a volume which is already there. */
function byVolumes(input: UnboundClaim): Refinement | undefined {
  const { claim, volumes } = input;
  const { namespace, name } = claim.metadata;
  const isFree = ({ spec, status }: PersistentVolume): boolean =>
    status?.phase === 'Available' &&
    (!spec?.claimRef?.name || (spec.claimRef.name === name && spec.claimRef.namespace === namespace));
  const alike = volumes?.filter((volume) => classOf(volume) === classOf(claim)) ?? [];
  const free = alike
    .filter(isFree)
    .sort((a, b) => misfit(claim, a).length - misfit(claim, b).length || sizeOf(b) - sizeOf(a));
  if (free[0]) return claim.spec?.accessModes ? misfit(claim, free[0])[0] : byElimination(input, free[0]);

  const fits = (volume: PersistentVolume): boolean => misfit(claim, volume).length === 0;
  const [used, other] = [alike.find(fits), volumes?.filter(isFree).find(fits)];
  if (used) return taken(claim, used);
  if (!volumes && classOf(claim) !== '') return undefined;
  const lacks =
    classOf(claim) === ''
      ? 'it names no StorageClass, and no volume without one is free'
      : `no volume of its class ${classOf(claim)} is free`;
  const usable =
    input.classes?.find(({ provisioner }) => provisioner !== NO_PROVISIONER)?.metadata.name ??
    (other && classOf(other));
  return unbound(
    claim,
    'storage-class',
    lacks,
    usable
      ? `Make the claim again with \`storageClassName: ${usable}\`, or add a volume.`
      : 'Add a volume for it, or a StorageClass that provisions one.',
  );
}

const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

export function whyUnbound(input: UnboundClaim): Refinement {
  const { claim, events, classes } = input;
  const provisioner = classes?.find(({ metadata }) => metadata.name === classOf(claim))?.provisioner;
  const isProvisioned = provisioner !== undefined && provisioner !== NO_PROVISIONER;
  const found =
    byEvents(input, BY_NAME) ??
    missingClass(input) ??
    byEvents(input, BY_PROVISIONER) ??
    (isProvisioned ? undefined : byVolumes(input));
  const told = events.find(({ warning }) => warning) ?? events[0];
  return {
    ...(found ?? { ...unbound(claim, undefined, '', "Read the claim's Events."), isBlocked: true }),
    evidence: [
      told
        ? eventLine(told)
        : line('status', `The claim ${claim.metadata.name} is ${claim.status?.phase ?? 'Pending'}`),
    ],
  };
}
