// The common kinds of a program's own error, in the words of the common runtimes, frameworks and servers.
import { anyOf } from '../patterns.ts';

export const KUBERNETES_FORBIDDEN = anyOf(
  /is forbidden: (?:User|unable to|attempt to grant)|cannot (?:list|get|watch|create|update|patch|delete) resource/,
  /system:serviceaccount:\S{1,320} cannot |service account doesn't have access/,
);

export const AWS_DENIED = anyOf(
  /(?<!file\.)\bAccessDenied(?:Exception)?\b|UnauthorizedOperation|not authorized to perform|AssumeRoleWithWebIdentity|WebIdentityErr|InvalidIdentityToken/,
  /NoCredentialProviders|NoCredentialsError|Unable to (?:locate|load) (?:AWS )?credentials|Could not load credentials from any|no EC2 IMDS role found/,
  /InvalidClientTokenId|InvalidAccessKeyId|SignatureDoesNotMatch|UnrecognizedClientException|security token included in the request is|\bExpiredToken/,
  /Service: (?:Amazon ?)?\w{1,24}[,;] Status Code: 403|\(403\) when calling the \w{1,40} operation/,
);

export const CREDENTIALS_REJECTED = anyOf(
  /auth(?:entication|orization)?(?: has)? (?:fail|error|required)|(?:failed|unable) to (?:authenticate|log ?in)|access denied for user|login (?:failed|was refused)/,
  /WRONGPASS|NOAUTH|bad auth|ACCESS[_-]REFUSED|SaslAuthentication|Authentication(?:Error|Exception)|ORA-01017|no password supplied|SQLSTATE.?28/,
  /(?:invalid|incorrect|wrong|bad|expired) (?:\w{1,12}[ _-]){0,3}(?:password|credentials?|api[ _-]?key|token)\b(?! (?:format|length|file))|username or password/,
  /\b401\b.{0,20}unauthori[sz]ed|\bunauthori[sz]ed\b.{0,20}\b401\b|(?:status|code|HTTP):? ?401\b|invalid_(?:client|grant|auth)|code = Unauthenticated/,
);

export const PORT_IN_USE = anyOf(
  /address (?:is )?(?:already )?in use|EADDRINUSE|\bport \d{2,5} (?:is|was) (?:already )?in use|port is already (?:allocated|in use)/,
);

export const MODULE_MISSING = anyOf(
  /ModuleNotFoundError|No module named|ImportError|Cannot find (?:module|package)|(?:ERR_)?MODULE_NOT_FOUND/,
  /ClassNotFoundException|NoClassDefFoundError|Could not find or load main class|Could not load file or assembly|Cannot load driver class/,
  /cannot load such file|GemNotFound|Could not find \S{1,100}.{0,200} in (?:locally installed gems|any of the sources)|Can't locate \S{1,200} in @INC/,
  /Class ["']\S{1,200}["'] not found|Failed opening required|there is no package called/,
);

export const MIGRATION = anyOf(
  /(?:relation|column|table) \S{1,200} (?:of relation \S{1,200} )?(?:does not|doesn't|already) exists?|no such (?:table|column)|Unknown column|Undefined(?:Table|Column)/,
  /\bmigrat\w{1,5}\b.{0,120}\b(?:fail|error|pending|dirty|mismatch|lock|missing|not (?:been )?applied)|\b(?:fail\w{0,3}|error|pending|unapplied|unable|cannot|could not)\b.{0,60}\bmigrat(?:e|ions?|ing)\b(?![/.])/,
  /Flyway\w{0,20}Exception|liquibase\.exception|change ?log lock|Dirty database version|Can't locate revision|InconsistentMigrationHistory|PendingMigration|Schema-validation/,
  /(?:database|db) schema (?:version )?.{0,40}(?:mismatch|outdated|newer|older|too (?:old|new)|not up)|need to (?:upgrade|migrate|initialize) the database/,
);

export const DAMAGED_DATA = anyOf(
  /corrupt|checksum (?:mismatch|error|fail)|crc (?:mismatch|error|check)|bad (?:file format|magic)|invalid magic|disk image is malformed|file is not a database/,
  /(?:database|data) files are incompatible|could not locate a valid checkpoint|invalid (?:primary )?checkpoint|Can't handle RDB format|Wrong signature trying to load/,
  /(?:data ?dir\w{0,6}|directory) .{0,200}(?:is not empty|has files in it|was initialized by)|InconsistentClusterId|doesn't match stored|featureCompatibilityVersion/,
  /cannot (?:downgrade|upgrade) (?:a node )?from|(?:up|down)grade (?:after a crash )?is (?:not|only) supported|Invalid MySQL server (?:up|down)grade|Unable to load database on disk/,
  /\b(?:wal|segment|snapshot|journal|raft|bolt|page)\b.{0,100}(?:unexpected EOF|not sequential|out of range|already freed|file not found)|has already been bootstrapped/,
);

export const LEFTOVER = anyOf(
  /File exists|FileAlreadyExists|FileExistsError|EEXIST|(?:file|directory|folder|socket|path|\/\S{1,300}) .{0,200}?already exists|\/\S{1,300} already exists/,
  /already running|lock ?file|pid ?file|\.(?:pid|lock)\b|(?:unable|failed) to (?:lock|obtain (?:node )?locks?)|another (?:instance|process|server)/,
);

export const INPUT_CLOSED = /EOF when reading a line|NoSuchElementException: No line found|Cannot read keys when/;

export const CONFIG_INVALID = anyOf(
  /\b(?:invalid|illegal|unknown|unresolved|unrecognized|unsupported|missing|bad|malformed|wrong|no such|unexpected)\b.{0,60}\b(?:config\w{0,7}|settings?|options?|flags?|arguments?|parameters?|propert(?:y|ies)|directive|env(?:ironment)?(?: var\w{0,6})?|field|mode|value|size|level|url|uri|dsn)\b/,
  /\b(?:config\w{0,7}|settings?|option|flag|argument|parameter|propert(?:y|ies)|env(?:ironment)?(?: var\w{0,6})?|variable|directive)\b.{0,120}\b(?:invalid|missing|required|not (?:set|found|defined|valid|provided|specified|allowed|supported)|must|error|empty|undefined|unset)\b/,
  /(?:fail\w{0,3}|error|unable|cannot|could ?n[o']t)\b.{0,30}\b(?:load|pars|read|validat|open|decod|unmarshal)\w{0,4}\b.{0,60}(?:config|settings|\.(?:ya?ml|toml|conf|ini|properties|env)\b)/,
  /\b(?:is|are|was) not (?:set|enabled|configured|specified)\b|must (?:be (?:set|specified|provided|configured)|specify|set|provide)|please (?:set|provide|specify|configure)|\bis required\b/,
  /flag provided but not defined|Could not resolve placeholder|Failed to (?:bind properties|configure)|ImproperlyConfigured|Config\w{0,12}(?:Error|Exception)|FATAL CONFIG FILE/,
  /\byaml: (?:line \d|unmarshal)|YAML(?:Exception|Error)|yaml\.\w{1,12}\.\w{1,12}Error|validation errors? for \w{0,40}(?:Settings|Config)|unbound variable|parameter not set|\[emerg\].{0,300} in \/\S{1,200}\.conf/,
);

/** Python's words for a variable that `os.environ` lacks. */
export const NO_VARIABLE = /KeyError: '[A-Z][A-Z0-9_]{2,100}'/;
