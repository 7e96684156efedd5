import { describe, expect, it } from 'vitest';
import { oneLine, printable } from '../../../shared/redaction/printable.ts';
import { redactText } from '../../../shared/redaction/text.ts';
import { expectLinear } from '../../support/linear.ts';
import { HOSTILE_UNITS, repeated } from '../diagnosis/hostile.ts';

// Put together here, so that secret scanners do not take this file for a leak.
const AWS_KEY_ID = ['AKIA', 'IOSFODNN7EXAMPLE'].join('');
const AWS_SECRET = ['wJalrXUtnFEMI/K7MDENG', 'bPxRfiCYEXAMPLEKEY'].join('/');
const KEY_LINE = 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC'.repeat(2);
const marker = (word: string) => `-----${word} RSA PRIVATE KEY-----`;

describe('redactText', () => {
  it.each([
    ['postgres://app:§@db:5432/shop', 'hunter2'],
    ['redis://:§@cache', 'p@ss/w:rd'],
    ['https://§@git.example.com/a.git', 'abcdefghij0123456789abcd'],
    ['app:§@tcp(db:3306)/shop', 'hunter2'],
    ['Server=db;User Id=sa;Password=§', 'hunter2;'],
    ['DB_PASSWORD=§ next', 'hunter2'],
    ['PGPASSWORD=§', 'error'],
    ['password: §', 'swordfish'],
    ['{"clientSecret": "§", "id": 1}', 'two \\" words'],
    ['msg="got {\\"api_key\\":\\"§\\"}"', 'abc def'],
    ["{'password': '§'}", 'two words'],
    [':password => "§"', 'hunter2'],
    ['GET /file?X-Amz-Signature=§ 200', 'ab12'],
    ['Authorization: §', 'Bearer abc'],
    ['Cookie: §', 'session=abc; theme=dark'],
    ['Cookie: §', 'eacces=abc; session=def'],
    ['token: §', 'EPERMANENT42'],
    ['sent bearer § to the API', 'abc.def-123'],
    ['sent Bearer § to the API', 'sEcReTvAlUe'],
    ['run --db-password § --verbose', 'hunter2'],
    ['mysql -u root -p§ shop', 'hunter2'],
    ['curl -u admin:§ https://example.com', 'hunter2'],
    ['login failed with DBPASS=§', 'hunter2'],
    ["{ user: 'app', dbPass: '§' }", 'hunter2'],
    ['{"basicAuth":"§"}', 'app:hunter2'],
    ['adminpwd=§ next', 'hunter2'],
    ['rootpw: §', 'hunter2'],
    ['run --dbpass § -v', 'hunter2'],
    ["Command '['mysqldump', '--password', '§']' returned 2", 'two words'],
    ['args: ["--api-key","§","--verbose"]', 'hunter2'],
    ['{"msg":"[\\"--token\\", \\"§\\"]"}', 'hunter2'],
    ["['mysql', '-u', 'app', '-p§', 'shop']", 'hunter2'],
    ["['redis-cli', '-h', 'cache', '-a', '§']", 'hunter2'],
    ["['curl', '-u', 'admin:§']", 'hunter2'],
    ['jdbc:oracle:thin:scott/§@db:1521/app', 'ti@ger'],
    ['jdbc:oracle:oci:scott/§@//db/app', 'tiger'],
    ['sqlplus -S scott/§@db', 'tiger'],
    ['env:\n- name: DB_PASSWORD\n  value: §\n- name: POOL\n  value: 5', 'hunter2'],
    ['- name: "STRIPE_KEY"\r\n  value: "§"', 'two words'],
    ['- name: API_TOKEN\n  value: §\n', '|\n    hunter2'],
    ['- value: §\n  name: DB_PASSWORD', 'hunter2'],
    ['bad env {"name":"DB_PASSWORD","value":"§"}', 'hunter2'],
    ['bad env {"value": "§", "name": "API_TOKEN"}', 'hunter2'],
    ['EnvVar{Name:DB_PASSWORD Value:§ ValueFrom:nil}', 'hunter2'],
    ['<property name="db.password" value="§"/>', 'hunter2'],
    ['key §', AWS_KEY_ID],
    ['got § back', AWS_SECRET],
    ['got § back', ['ghp', 'a1'.repeat(18)].join('_')],
    ['got § back', ['xoxb', '1234567890', 'abcdefghij'].join('-')],
    ['got § back', ['eyJhbGciOiJIUzI1NiJ9', 'eyJzdWIiOiIxIn0', 'c2ln'].join('.')],
    ['https://hooks.slack.com/services/§', 'T0/B0/abc'],
    ['before\n§\nafter', `${marker('BEGIN')}\n${KEY_LINE}\nAb==\n${marker('END')}`],
    ['§\nafter', `${KEY_LINE}\nAb0==\n${marker('END')}`],
  ])('%s', (template, secret) => {
    const redacted = redactText(template.replace('§', secret));
    expect(redacted).toBe(template.replace('§', '[redacted]'));
    expect(redactText(redacted)).toBe(redacted);
  });

  it.each([
    'secret "smtp" not found',
    "couldn't find key password in Secret shop/db",
    'failed to fetch oauth token: unexpected status from GET request',
    'pull access denied, repository does not exist or may require authorization: server message: insufficient_scope',
    'open /var/run/secrets/kubernetes.io/serviceaccount/token: permission denied',
    'password authentication failed for user "app"',
    "Access denied for user 'app'@'10.0.0.1' (using password: YES)",
    'https://registry.example.com:5000/app@sha256:087f4c7109d76636536c712c5121252018fa2dd0fddeba804f1df78494d8ea01',
    'secretName: tls, max_tokens=100, bypass=1, PWD=/app, --password-file /etc/pw',
    'commit 3fa81c0d12e113cb55afee5ea05970335416c07a',
    'at org.example.AbstractAutowireCapableBeanFactoryHelper.create',
    'missing bearer token',
    'compass: north, lowpass=3, OLDPWD=/app, oauth: disabled',
    "['mysql', '--password', '--verbose'] and ['--token']",
    'jdbc:oracle:thin:@//db:1521/app',
    '- name: POOL\n  value: 5\n- name: DB_PASSWORD\n  valueFrom: {}',
    "Cannot read '/var/lib/broker/.erlang.cookie': eacces",
    'open /data/session.cookie: permission denied',
    'cannot write /run/app/token: Read-only file system',
    'reading /etc/app/password: ENOENT',
  ])('leaves %s', (text) => {
    expect(redactText(text)).toBe(text);
  });

  it('finds a secret behind colour codes, and the values that it is given', () => {
    expect(redactText('\x1b[36mpassword\x1b[0m=hunter2 and a.b*c', ['a.b*c'])).toBe(
      'password=[redacted] and [redacted]',
    );
  });

  it('leaves nothing of a very long secret', () => {
    for (const template of ['token="§"', 'token=§', 'msg="{\\"token\\":\\"§\\"}"']) {
      expect(redactText(template.replace('§', 'zq'.repeat(50_000)))).not.toContain('zq');
    }
  });

  it.each(HOSTILE_UNITS)('finds a key after any amount of %j, in linear time', (unit) => {
    expectLinear(25_000, (size) => {
      const text = `${repeated(unit, size)}\n${AWS_KEY_ID}`;
      return () => expect(printable(redactText(text)).includes(AWS_KEY_ID)).toBe(false);
    });
  });
});

describe('printable', () => {
  it('disarms escapes, controls and reordering, and keeps lines and ordinary text', () => {
    expect(printable('\x1b]0;title\x07\x1b[2Jé 日本 🙂\r\nb\rc\x9b\x1b\u202e\ud800\uffff')).toBe(
      'é 日本 🙂\nb\nc\ufffd\ufffd\ufffd\ufffd\ufffd',
    );
  });

  it('cuts a line between characters', () => {
    expect([oneLine(' a\n\tb ', 3), oneLine('ab🙂cd', 4)]).toEqual(['a b', 'ab…']);
  });
});
