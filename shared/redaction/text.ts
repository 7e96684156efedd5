// Every repetition in these patterns is bounded, or cannot fail once begun, so a hostile log takes linear time.
import { oneLine, withoutEscapeSequences } from './printable.ts';

export const REDACTED = '[redacted]';

/** `pass` ends any name, as in DBPASS or dbPass, but for the ordinary words that end so. */
const PASS = '(?<!by|com|sur|tres|over|under|low|high|band|multi|first|second|last|render|single|sub)pass';
const KEY =
  '(?:api|app|access|account|private|license|master|signing|encryption|client|session|auth|shared|hmac)[_.-]?key';
const SECRET_WORDS = [
  'pass(?:word|wd|phrase|code)',
  PASS,
  'pwd',
  '(?:(?<![a-z])|(?<=db|root|admin|bind|user))pw',
  '(?<!o)auth',
  '(?<![a-z])sig',
  'secret(?:[_-]?key(?:[_-]?base)?)?',
  'token',
  'cred(?:entials?|s)',
  'signature',
  `${KEY}(?:[_-]?data)?`,
];
const SECRET_WORD = `(?:${SECRET_WORDS.join('|')})`;
const SECRET_NAME = new RegExp(`${SECRET_WORD}(?:[_-]?(?:\\d{1,3}|value|b64|base64))?$`, 'i');

/** Whether a variable, flag, header or field of this name holds a secret, rather than names one as `secretName` does. */
export const isSecretName = (name: string): boolean => SECRET_NAME.test(name.slice(-64));

/** How the system says that a file or a socket failed, as after "cannot read .erlang.cookie:". */
const ERRNO = 'eacces|eperm|enoent|erofs|enospc|eisdir|estale|econnrefused|econnreset|etimedout|enotfound|read-only';

/** Between two words of a command, as a shell has it or as a program prints its list of arguments. */
const NEXT_WORD = String.raw`(?:\\?["'],?[ \t]{0,4}|[ \t]{1,4})`;
const QUOTE = String.raw`(?:\\?["'])?`;

/** Each is replaced whole, but for its first group. */
const SHAPES: readonly RegExp[] = [
  /()-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z0-9 ]{1,50}-----|$)/g,
  // The body of a key whose first line fell outside the end of the log that was read.
  /^()(?:[A-Za-z0-9+/=]{1,76}\r?\n){1,2}-----END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----/gm,
  /^()(?=.{0,63}[A-Z])(?=.{0,63}[a-z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?$/gm,
  // A password in a URL. A port followed by a path is not one, as in registry:5000/app@sha256:….
  /(:\/\/[^\s:/"']{0,128}:)(?!\d{1,5}\/)(?:(?!:\/\/)[^\s"]){1,4096}(?=@)/g,
  /(:\/\/)[\w.~%-]{20,512}(?=@)/g,
  /(:)[^\s:]{1,128}(?=@(?:tcp|unix)\()/g,
  /(hooks\.slack\.com\/[a-z]{1,12}\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  new RegExp(
    String.raw`(\b(?:authorization|cookie)\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\[?\\?["']?)(?!authorization failed|server message|\[?redacted\]|(?:${ERRNO}|permission denied|no such file)(?![^\s,.:"']))[^\s"'\\][^\r\n"'\\]*`,
    'gi',
  ),
  /(\bBearer[ \t]{1,4})(?!realm=|tokens?\b|auth(?:entication|orization)?\b|credentials?\b|scheme\b|header\b)[\w.~+/=-]{6}[\w.~+/=-]*/gi,
  /(\bBasic )(?=[A-Za-z+/]{0,40}[\d=])[A-Za-z0-9+/]{10}[A-Za-z0-9+/=]*/g,
  /()(?<![\w-])eyJ[\w-]{8}[\w.-]*/g,
  /()(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}/g,
  // An AWS secret key has no prefix: 40 characters of base64, more mixed in case than any path or class name.
  /()(?<![A-Za-z0-9+/])(?=(?:[a-z0-9+/]{0,12}[A-Z]){10})(?=[A-Z0-9+/]{0,39}[a-z])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/])/g,
  /()\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|sk-(?:ant-|proj-)|npm_(?![a-z]{1,12}_)|pypi-AgE|hv[sb]\.|AIza|ya29\.|SG\.|dckr_pat_|k8s-aws-v1\.)[\w.-]{10}[\w.-]*/g,
  /()\b(?:sk-|hf_)[A-Za-z0-9]{30}[A-Za-z0-9]*/g,
  /()\b(?:IQoJb3JpZ2lu|F[wQ]oGZXIvYXdz)[\w+/=%]*/g,
  /(\b(?:mysql|mariadb)[a-z]{0,8} [^\n]{0,120}?(?<= )-p)\S+/g,
  /(\bredis-cli [^\n]{0,120}?(?<= )-a |\b(?:sshpass|docker login) [^\n]{0,80}?(?<= )-p |(?<= )(?:-u|--user) [^\s:]{1,64}:(?!\d{1,6}\b))\S+/g,
  /(\b(?:mysql|mariadb)[a-z]{0,8}\\?["'][^\n]{0,160}?["']-p)[^"'\\\n]+/g,
  /(\bredis-cli\\?["'][^\n]{0,160}?["']-a\\?["'], ?\\?["']|\bsshpass\\?["'], ?\\?["']-p\\?["'], ?\\?["'])[^"'\\\n]+/g,
  /(["'](?:-u|--user)\\?["'], ?\\?["'][^\s:"']{1,64}:(?!\d{1,6}\b))[^"'\\\n]+/g,
  // Oracle writes USER/PASSWORD@DATABASE.
  /(\b(?:jdbc:oracle:[a-z0-9]{1,8}:|(?:sqlplus|expdp|impdp|sqlldr) (?:-\w{1,12} ){0,3})[\w$#.-]{1,128}\/)\S{1,256}(?=@)/gi,
  /(<(?:password|secret|token)>)[^<]+/gi,
  /(\b(?:identified by|with password) ')[^'\n]+/gi,
];

const VALUE = String.raw`\\"(?:[^\\\n]+|\\(?!")){0,4096}|"(?:[^"\\\n]+|\\.){0,4096}|'[^'\n]*|[^\s"'][^\s"]*`;
const ASSIGNMENT = new RegExp(
  String.raw`(${SECRET_WORD}\d{0,3}(?:\\?["'])?[ \t]{0,4}(?:=>|[:=])[ \t]{0,4})(${VALUE})`,
  'gi',
);
const FLAG = new RegExp(
  String.raw`((?<![\w-])--?[\w.-]{0,40}?${SECRET_WORD}${NEXT_WORD})(?!-|\\?["']--|[,\])])(${VALUE})`,
  'gi',
);

/** `name: DB_PASSWORD` with its `value: …`, in either order, in YAML, JSON, XML or a program's dump of them. */
const IS = String.raw`${QUOTE}[ \t]{0,4}(?:=>|[:=])[ \t]{0,4}`;
const SECRET_LABEL = String.raw`\b(?:name|key)${IS}${QUOTE}[\w.-]{0,64}?(?:${SECRET_WORD}\d{0,3}|_key|_salt|authorization)${QUOTE}`;
const AND = String.raw`(?:[\s,]|\\n){1,40}${QUOTE}`;
const BLOCK = String.raw`[|>][+-]?\r?\n[ \t]{1,40}[^\n]*`;
const NAME_THEN_VALUE = new RegExp(String.raw`(${SECRET_LABEL}${AND}value${IS})(${BLOCK}|${VALUE})`, 'gi');
const VALUE_THEN_NAME = new RegExp(
  String.raw`(\bvalue${IS}${QUOTE})[^\s"'\\][^\n"'\\]{0,255}?(?=${QUOTE}${AND}${SECRET_LABEL}(?![\w.-]))`,
  'gi',
);

/** How an error goes on after "failed to fetch token:". Redacting that would hide the cause. */
const PROSE = new RegExp(
  String.raw`^(?:unexpected|failed|unable|cannot|can't|could|couldn't|error|invalid|missing|required|expired|empty|not|no|the|is|must|get|post|open|read|stat|dial|rpc|context|permission|connection|access|unauthorized|forbidden|secrets?|timed|timeout|operation|request|status|${ERRNO}|[45]0\d)[:,.]?$`,
  'i',
);
const NOTHING =
  /^(?:true|false|YES\)|NO\)|null|nil|none|undefined|<nil>|\*+|\[redacted\].*|\$\{?\(?[A-Z_]+\)?\}?|[{[])[,;]?$/i;

function redactValue(match: string, key: string, value: string): string {
  const quote = /^\\?["']/.exec(value)?.[0] ?? '';
  const content = value.slice(quote.length);
  if (content === '' || (content.length < 200 && NOTHING.test(content))) return match;
  if (quote === '' && ((/:\s+$/.test(key) && PROSE.test(content)) || (key === 'PWD=' && content.startsWith('/'))))
    return match;
  return `${key}${quote}${REDACTED}`;
}

/**
 * Removes what looks like a secret, and every one of `secretValues`. Terminal escape sequences go too, since a
 * colour code between a name and its value would hide the pair.
 */
export function redactText(text: string, secretValues: readonly string[] = []): string {
  let result = withoutEscapeSequences(text);
  for (const value of secretValues) if (value !== '') result = result.replaceAll(value, REDACTED);
  for (const shape of SHAPES) result = result.replace(shape, `$1${REDACTED}`);
  result = result.replace(VALUE_THEN_NAME, `$1${REDACTED}`);
  for (const pair of [NAME_THEN_VALUE, ASSIGNMENT, FLAG]) result = result.replace(pair, redactValue);
  return result;
}

/** Untrusted text, fit to show: redacted, printable, on one line and at most `max` long. */
export function safeLine(text: string, max: number, secretValues?: readonly string[]): string {
  return oneLine(redactText(text, secretValues), max);
}
