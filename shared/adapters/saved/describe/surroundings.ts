// Nodes, Services, claims, volumes, classes and quotas.
import { type Dated, type Made, metadataIn } from './description.ts';
import { DATE, type Fields, timestampIn } from './fields.ts';
import { taintIn } from './pod-spec.ts';

export function nodeIn(described: Dated): Made {
  const { fields } = described;
  const conditions = fields.items('Conditions').flatMap((row) => {
    const [type, status] = row.split(/\s+/, 2);
    const [heard, changed] = row.match(DATE) ?? [];
    const [reason, ...words] = row.split(DATE).at(-1)?.trim().split(/\s+/) ?? [];
    const times = { lastHeartbeatTime: timestampIn(heard), lastTransitionTime: timestampIn(changed) };
    return changed ? { type, status, ...times, reason, message: words.join(' ') } : [];
  });
  const requested = fields.rows('Allocated resources').filter(([, amount = '']) => /^\d/.test(amount));
  return {
    metadata: metadataIn(described),
    spec: { unschedulable: fields.text('Unschedulable') === 'true', taints: fields.items('Taints').map(taintIn) },
    status: { conditions, allocatable: fields.values('Allocatable'), requested: Object.fromEntries(requested) as Made },
  };
}

export function serviceIn(described: Dated): Made {
  const { all } = described.fields;
  const ports = all.flatMap(({ key, value }, place) => {
    const [, port, protocol] = (key === 'Port' && /(\d{1,5})\/(\w{3,4})$/.exec(value)) || [];
    const target = all[place + 1]?.key === 'TargetPort' ? all[place + 1]?.value.split('/')[0] : undefined;
    return port === undefined ? [] : { port: Number(port), protocol, targetPort: Number(target) || target };
  });
  const { fields } = described;
  const spec = { type: fields.text('Type'), clusterIP: fields.text('IP'), selector: fields.pairs('Selector'), ports };
  return { metadata: metadataIn(described), spec };
}

/** A Service's own description has a line for them too, which some releases fill with pods that are not Ready. */
export function endpointsIn(described: Dated): Made {
  const { kind, fields } = described;
  const addresses = kind === 'Service' ? fields.text('Endpoints') : fields.within('Subsets').text('Addresses');
  return { metadata: metadataIn(described), subsets: [{ addresses: addresses?.split(',') ?? [] }] };
}

const MODES: Readonly<Record<string, string>> = {
  RWO: 'ReadWriteOnce',
  ROX: 'ReadOnlyMany',
  RWX: 'ReadWriteMany',
  RWOP: 'ReadWriteOncePod',
};

const storageIn = (fields: Fields): Made => ({
  storageClassName: fields.text('StorageClass') ?? '',
  accessModes: fields
    .text('Access Modes')
    ?.split(',')
    .map((mode) => MODES[mode] ?? mode),
});

export const claimIn = (described: Dated): Made => ({
  metadata: metadataIn(described),
  spec: { ...storageIn(described.fields), volumeName: described.fields.text('Volume') },
  status: { phase: described.fields.text('Status') },
});

export function volumeIn(described: Dated): Made {
  const { fields } = described;
  const [namespace, name] = fields.text('Claim')?.split('/') ?? [];
  const nodeSelectorTerms = fields.items('Node Affinity').flatMap((item) => {
    const [, key, values = ''] = /^Term \d{1,3}: +(\S{1,320}) in \[(.*)\]$/.exec(item) ?? [];
    return key === undefined ? [] : { matchExpressions: [{ key, operator: 'In', values: values.split(', ') }] };
  });
  return {
    metadata: metadataIn(described),
    spec: {
      ...storageIn(fields),
      capacity: { storage: fields.text('Capacity') },
      claimRef: name && { namespace, name },
      nodeAffinity: nodeSelectorTerms.length > 0 ? { required: { nodeSelectorTerms } } : undefined,
    },
    status: { phase: fields.text('Status') },
  };
}

export const storageClassIn = (described: Dated): Made => ({
  metadata: metadataIn(described),
  provisioner: described.fields.text('Provisioner'),
});

export function quotaIn(described: Dated): Made {
  const rows = described.fields.all.flatMap(({ below }) => below.map((line) => line.trim().split(/\s+/)));
  const amounts = rows.filter(([, used = '', hard]) => /^\d/.test(used) && hard !== undefined);
  const column = (place: number): Made => Object.fromEntries(amounts.map((row) => [row[0] ?? '', row[place]]));
  return { metadata: metadataIn(described), status: { used: column(1), hard: column(2) } };
}
