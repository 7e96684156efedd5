// Containers that wait: they are not ready, do not finish, or give up.
import { conditionOf } from '../../model/kubernetes/meta.ts';
import { formatDuration } from '../../model/time.ts';
import { fieldOf } from '../blame.ts';
import { exitUnknown, looksStopped } from '../exit.ts';
import { signatureOf } from '../logs/signatures.ts';
import { anyOf } from '../patterns.ts';
import { line, type Rule } from '../rule.ts';
import { heldOpenBySidecars } from '../sidecars.ts';
import { logLines } from './crash.ts';

const WAITING = /\bwaiting (?:for|on)\b|not (?:yet )?(?:ready|available|up)\b|\bunavailable\b/i;
const POLLS =
  /\b(?:until|while !) .{0,80}\b(?:nc|nslookup|getent|pg_isready|mysqladmin|redis-cli|curl|wget)\b|\bwait-for/;

/** An init container that does nothing but ask for a service, again and again. */
export const waitsForService: Rule = (subject) => {
  const { container, log, who } = subject;
  if (container?.role !== 'init' || !log) return undefined;
  const recent = log.tail.slice(-6);
  const asking = recent.filter((text) => WAITING.test(text) || signatureOf(text) === 'dependency-unreachable');
  const polls = POLLS.test(
    [...(container.spec.command ?? []), ...(container.spec.args ?? [])].join(' ').slice(0, 4096),
  );
  const keepsAsking = asking.length >= (polls ? 1 : 3) && recent.slice(-2).some((text) => asking.includes(text));
  if (!keepsAsking && !(polls && recent.length === 0)) return undefined;
  return {
    cause: 'dependency-unreachable',
    summary: `${who} is still waiting for a service that does not answer.`,
    evidence:
      asking.length > 0 ? [line('log', asking.at(-1))] : [line('spec', `${container.name} polls a service in a loop`)],
    patient: true,
  };
};

export const initHung: Rule = ({ container, log, trouble, who, now }) =>
  container && {
    cause: 'init-hung',
    summary: `${who} has been running for ${formatDuration(now - trouble.since)}, and the pod cannot start until it ends.`,
    blame: { ownField: fieldOf(container, 'command') },
    evidence: [
      line('status', `${container.name} is still running`),
      ...(log?.tail.slice(-2) ?? []).map((text) => line('log', text)),
    ],
  };

const AWAITS_SERVICE = anyOf(
  /\bwaiting (?:for|on) .{0,80}(?:\b(?:api ?)?server|\b(?:service|endpoint|database|db|broker|connection)s?\b|[a-z]:\d{2,5}\b)/,
  /\bwaiting (?:for|on) .{0,80}(?:postgres|mysql|mariadb|mongo|redis|kafka|zookeeper|rabbitmq|elasticsearch|etcd)/,
);
/** The service is there, or is the container's own. */
const AWAITS_OTHER =
  /\b(?:lock|lease|migrations?|caches?|files?|stop|shut ?down|close|drain|finish|exit|localhost)\b|127\.0\.0\.1|waiting for (?:\w{1,12} )?connections\b/i;
const OUT_OF_PATIENCE = /\btimed? ?out\b|\bg(?:iving|ave) up\b/i;

/** A program that says again and again that it waits for a service, and then fails with no other complaint. */
export const gaveUpWaiting: Rule = ({ exit, log, who }) => {
  if (!log || !exit?.exitCode || looksStopped(exit) || exitUnknown(exit)) return undefined;
  const waited = OUT_OF_PATIENCE.test(log.tail.at(-1) ?? '') ? log.tail.slice(-4, -1) : log.tail.slice(-3);
  if (waited.length < 3 || !waited.every((text) => AWAITS_SERVICE.test(text) && !AWAITS_OTHER.test(text)))
    return undefined;
  return {
    cause: 'dependency-unreachable',
    summary: `${who} gives up waiting for a service that does not answer.`,
    evidence: [...new Set(log.tail.slice(-2))].map((text) => line('log', text)),
  };
};

/** A running container that is not ready, and whose last words say why. */
export const unreadyByLog: Rule = (subject) => {
  const { container, log, who } = subject;
  if (!container?.status.state?.running || log?.cause !== 'dependency-unreachable' || !log.final) return undefined;
  const probed = subject.events.some(
    ({ reason, message }) => reason === 'Unhealthy' && message.startsWith('Readiness'),
  );
  return {
    cause: log.cause,
    summary: `${who} is not ready, and cannot reach a service that it needs.`,
    evidence: logLines(subject),
    patient: !probed,
  };
};

export const readinessGate: Rule = ({ pod, containers }) => {
  const gate = pod.spec?.readinessGates?.find(
    ({ conditionType = '' }) => conditionOf(pod, conditionType)?.status !== 'True',
  )?.conditionType;
  if (gate === undefined || !containers.every(({ status }) => status.ready)) return undefined;
  return {
    cause: 'probe-failed',
    subcause: 'readiness-gate',
    isBlocked: true,
    // A load balancer takes minutes to find a new target healthy.
    patient: true,
    blame: { ownField: `readinessGates[${gate}]` },
    summary: `The pod's containers are ready, but its readiness gate ${gate} is not.`,
    evidence: [line('status', `${gate}: ${conditionOf(pod, gate)?.message ?? 'not set'}`)],
    advice: conditionOf(pod, gate)?.status
      ? 'The controller behind this gate says no. For a load balancer, check the health check of its target group.'
      : 'No controller has set this condition. Check that the one behind the gate is running, and read its log.',
  };
};

export const sidecarRunning: Rule = ({ pod, containers, now }) => {
  const held = heldOpenBySidecars(pod, containers, now);
  if (!held) return undefined;
  const names = held.sidecars.map(({ name }) => name).join(', ');
  return {
    cause: 'job-sidecar-running',
    summary: `The work has ended, but ${names} keeps the pod running.`,
    evidence: [
      ...held.work.map(({ name, status }) => {
        const exit = status.state?.terminated;
        return line('status', `${name} exited ${exit?.exitCode ?? 0} at ${exit?.finishedAt ?? 'an unknown time'}`);
      }),
      line('status', `Still running: ${names}`),
    ],
    // A helper may need a while to flush, and one that watches the work stops by itself.
    patient: true,
  };
};
