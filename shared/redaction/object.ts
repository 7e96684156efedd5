import type { KubeObject } from '../model/kubernetes/meta.ts';
import { isSecretName, REDACTED, redactText } from './text.ts';

/** No real object is nested this deep. What lies below is dropped unread. */
const MAX_DEPTH = 64;
/** Shorter values, such as "true" or "3600", would match all over a log. */
const MIN_SECRET_LENGTH = 6;
const MAX_SECRET_VALUES = 200;

/** Lists of `{ name, value }`, or maps, whose every literal value goes. */
const NAMED_VALUES = /^(?:env|envs|envVars|extraEnv|extraEnvVars|httpHeaders)$/;
const COMMAND_LINES = /^(?:command|args|arguments)$/;
/** Fields that identify things, and that readers of the evidence rely on. */
const IDENTIFIERS = /^(?:apiVersion|kind|name|namespace|uid|resourceVersion|containerID|imageID)$/;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const mapValues = (record: Record<string, unknown>, change: (value: unknown, key: string) => unknown): unknown =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** Whether `words[index]` is the value of the flag before it, as in `["--password", "x"]`. */
function followsSecretFlag(words: readonly unknown[], index: number): boolean {
  const flag = words[index - 1];
  return (
    typeof flag === 'string' && flag.startsWith('-') && isSecretName(flag) && !String(words[index]).startsWith('--')
  );
}

function redactCommandLine(words: readonly string[], secrets: readonly string[]): string[] {
  return words.map((word, index) => {
    if (followsSecretFlag(words, index)) return REDACTED;
    const [, flag] = /^([\w.-]{1,128})=./s.exec(word) ?? [];
    if (flag !== undefined && isSecretName(flag) && flag.startsWith('-')) return `${flag}=${REDACTED}`;
    // Some secrets are known only by what precedes them, as in `mysql -pSECRET`.
    const before = `${redactText([words[0], words[index - 1]].join(' ').slice(0, 100))} `;
    const inContext = index > 0 ? redactText(before + word, secrets) : '';
    return inContext.startsWith(before) && !before.includes(REDACTED)
      ? inContext.slice(before.length)
      : redactText(word, secrets);
  });
}

function redactString(text: string, key: string, secrets: readonly string[], depth: number): string {
  if (IDENTIFIERS.test(key)) return text;
  if (key.endsWith('last-applied-configuration') || (isSecretName(key) && text !== '')) return REDACTED;
  // Deploy tools keep whole manifests in annotations.
  if (/^\s{0,8}[{[]/.test(text)) {
    try {
      return JSON.stringify(redact(JSON.parse(text), key, secrets, depth + 1));
    } catch {
      // Not JSON after all.
    }
  }
  return redactText(text, secrets);
}

function redact(value: unknown, key: string, secrets: readonly string[], depth: number): unknown {
  if (depth > MAX_DEPTH) return REDACTED;
  if (typeof value === 'string') return redactString(value, key, secrets, depth);
  const named = NAMED_VALUES.test(key);
  if (Array.isArray(value)) {
    if (COMMAND_LINES.test(key) && value.every((word) => typeof word === 'string'))
      return redactCommandLine(value, secrets);
    return value.map((item: unknown) => {
      if (named && typeof item === 'string') return item.replace(/=.*/s, `=${REDACTED}`);
      const hasLiteral = named && isRecord(item) && 'value' in item;
      return redact(hasLiteral ? { ...item, value: REDACTED } : item, '', secrets, depth + 1);
    });
  }
  if (!isRecord(value)) return value;
  const { managedFields, ...fields } = value;
  const labels = [fields.name, fields.key].filter((label) => typeof label === 'string');
  if ('value' in fields && labels.some(isSecretName)) fields.value = REDACTED;
  return mapValues(fields, (field, name) =>
    named && typeof field !== 'object' ? REDACTED : redact(field, name, secrets, depth + 1),
  );
}

/**
 * A copy that is safe to store: no literal env value or probe header at any depth, no secret in a command line,
 * annotation or message, and no `managedFields`. Pass `secretValues` for an object that may quote another's, as an
 * Event does its pod's.
 */
export function redactObject<T extends KubeObject>(object: T, secretValues: readonly string[] = []): T {
  return redact(object, '', [...secretValues, ...secretValuesOf([object])], 0) as T;
}

/** The same for a pod template. What is secret in its counterpart, an older or a newer one, is secret in it too. */
export function redactTemplate(template: unknown, counterpart: unknown): unknown {
  const holder = { metadata: { name: '', namespace: '', uid: '' }, template, counterpart };
  return redactObject(holder).template;
}

function collect(value: unknown, key: string, found: Set<string>, depth: number): void {
  if (depth > MAX_DEPTH || typeof value !== 'object' || value === null) return;
  if (Array.isArray(value) && COMMAND_LINES.test(key)) {
    value.forEach((word: unknown, index) => {
      if (typeof word !== 'string') return;
      const [, flag = '', rest = ''] = /^(-[\w.-]{1,128})=(.*)$/s.exec(word) ?? [];
      if (isSecretName(flag)) found.add(rest);
      else if (followsSecretFlag(value, index)) found.add(word);
    });
  }
  if (isRecord(value) && typeof value.name === 'string' && typeof value.value === 'string') {
    if (isSecretName(value.name) || /(?:_KEY|_SALT|_DSN|^Authorization)$/i.test(value.name.slice(-64)))
      found.add(value.value);
    const password = /^[a-z0-9+:]{1,32}:\/\/[^\s:/]{0,128}:([^\s/]{1,256})@/i.exec(value.value)?.[1];
    if (password !== undefined) found.add(password);
  }
  for (const [name, field] of Object.entries(value)) collect(field, name, found, depth + 1);
}

/** The literal env values and arguments that look secret, longest first, for `redactText` to remove from logs. */
export function secretValuesOf(objects: readonly KubeObject[]): string[] {
  const found = new Set<string>();
  for (const object of objects) collect(object, '', found, 0);
  // A path or a $(REFERENCE) says where the secret is, and error messages about it are worth keeping.
  const isLiteral = (value: string): boolean => !/^(?:\/[\w.-]{1,64}\/|\$\()/.test(value) && value !== REDACTED;
  return [...found]
    .filter((value) => value.length >= MIN_SECRET_LENGTH && isLiteral(value))
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_SECRET_VALUES);
}
