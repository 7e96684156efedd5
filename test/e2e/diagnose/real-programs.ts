// Real programs, broken in ordinary ways. They run in the busybox image, from the host's folders.
import { deployment, running } from '../../support/cluster/manifests.ts';
import { service } from './running-faults.ts';
import type { Fault } from './three-ways.ts';

const TOOLS = process.env.TESTBED_TOOLS;
const FOLDERS = [TOOLS, '/lib', '/lib64', '/usr/lib', '/etc/passwd', '/etc/group'];
const PATH = `${TOOLS}/programs/bin:${TOOLS}/node24/bin:${TOOLS}/aws/bin:/bin`;
const NOBODY = { securityContext: { runAsUser: 65534 } };

function program(
  name: string,
  answer: string,
  script: string,
  { volumes = [], beside = [], ...container }: any = {},
): Fault {
  const volumeMounts = [
    ...FOLDERS.map((mountPath, index) => ({ name: `host-${index}`, mountPath, readOnly: true })),
    ...volumes.map(({ name }) => ({ name, mountPath: `/${name}` })),
  ];
  const env = Object.entries({ PATH, HOME: '/tmp', AWS_EC2_METADATA_DISABLED: 'true' }).map(([name, value]) => ({
    name,
    value,
  }));
  const spec = {
    automountServiceAccountToken: true,
    volumes: [...FOLDERS.map((path, index) => ({ name: `host-${index}`, hostPath: { path } })), ...volumes],
  };
  return { answer, objects: [deployment(name, running(script, { env, volumeMounts, ...container }, spec)), ...beside] };
}

const file = (name: string, text: string) => `cd /tmp; cat >${name} <<'END'\n${text}\nEND\n`;
const python = (text: string) => `${file('app.py', text)}exec python app.py`;
const node = (text: string, flags = '') => `${file('app.js', text)}exec node ${flags} app.js`;
const java = (body: string, flags = '') =>
  `${file('App.java', `class App { public static void main(String[] a) throws Exception { ${body} } }`)}exec java -Xshare:auto -XX:TieredStopAtLevel=1 ${flags} App.java`;
const nginx = (server: string, flags = '-g "daemon off;"') =>
  `${file('nginx.conf', `user root root; pid /tmp/pid; events {} http { access_log off; ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path /tmp/${use};`).join(' ')} server { ${server} } }`)}exec nginx -e stderr -p /tmp -c /tmp/nginx.conf ${flags}`;

const INITDB = 'echo right >/tmp/pw; initdb -N -U app -A scram-sha-256 --pwfile /tmp/pw -D /tmp/db >/dev/null';
const POSTGRES = `${INITDB}; pg_ctl -s -D /tmp/db -l /tmp/log -o '-k /tmp' start`;
const psql = (password: string, sql: string) =>
  `${POSTGRES}; PGPASSWORD=${password} exec psql -h 127.0.0.1 -U app postgres -c '${sql}'`;
const redis = (flags: string) => `redis-server --daemonize yes --dir /tmp ${flags} >/dev/null; sleep 1`;
const lasting = (name: string) => ({
  volumes: [{ name: 'data', hostPath: { path: `${process.env.TESTBED_RUN}/${name}`, type: 'DirectoryOrCreate' } }],
});

const LISTS_PODS = `const folder = '/var/run/secrets/kubernetes.io/serviceaccount', read = (name) => require('fs').readFileSync(folder + name, 'utf8');
require('https').get('https://10.96.0.1/api/v1/pods', { ca: read('/ca.crt'), headers: { authorization: 'Bearer ' + read('/token') } },
  async (answer) => { throw new Error((await require('stream/consumers').json(answer)).message); });`;

/** In batches, as two cores can keep only so many crash loops going. */
export const REAL_PROGRAMS: Record<string, Fault[]> = {
  python: [
    program('py-import', 'app-error/module-missing', python('import psycopg2')),
    program('py-env', 'app-error/config-invalid', python("import os\nos.environ['DATABASE_URL']")),
    program(
      'py-table',
      'app-error/migration',
      python("import sqlite3\nsqlite3.connect('db').execute('select * from orders')"),
    ),
    program('py-aws', 'app-error/aws-access-denied', python("import boto3\nboto3.client('s3').list_buckets()")),
    program(
      'py-port',
      'app-error/port-in-use',
      python("import socket\nheld = [socket.create_server(('', 8080)) for _ in 'ab']"),
    ),
    program(
      'py-refused',
      'dependency-unreachable',
      python("import urllib.request\nurllib.request.urlopen('http://127.0.0.1:81')"),
    ),
    program('py-bug', 'app-error', python('print(1 / 0)')),
  ],
  'node-and-java': [
    program('js-require', 'app-error/module-missing', node("require('express')")),
    program('js-heap', 'out-of-memory/heap', node('const all = []; for (;;) all.push({});', '--max-old-space-size=16')),
    program('js-rbac', 'app-error/kubernetes-forbidden', node(LISTS_PODS)),
    program('js-port', 'permission-denied', node("require('http').createServer().listen(80)"), NOBODY),
    program('java-class', 'app-error/module-missing', java('Class.forName("org.postgresql.Driver");')),
    program('java-heap', 'out-of-memory/heap', java('var all = new long[1 << 26];', '-Xmx64m')),
    program(
      'java-wrapped',
      'dependency-unreachable',
      java(
        'try { new java.net.Socket("127.0.0.1", 5432); } catch (Exception e) { throw new IllegalStateException("Failed to start", e); }',
      ),
    ),
  ],
  servers: [
    program('nginx-typo', 'app-error/config-invalid', nginx('lisen 8080;')),
    program(
      'nginx-upstream',
      'dependency-unreachable/no-such-service',
      nginx('location / { proxy_pass http://cart:80; }'),
      { beside: [service('carts', {})] },
    ),
    program('nginx-daemon', 'exits-cleanly', nginx('listen 8080;', '')),
    program('pg-password', 'app-error/credentials-rejected', psql('wrong', 'select 1'), NOBODY),
    program('pg-table', 'app-error/migration', psql('right', 'select * from orders'), NOBODY),
    program(
      'pg-setting',
      'app-error/config-invalid',
      `${INITDB}; exec postgres -D /tmp/db -c shared_bufers=1GB`,
      NOBODY,
    ),
    program('pg-owner', 'permission-denied', 'exec initdb -D /data/db', { ...NOBODY, ...lasting('pg-owner') }),
    program('redis-typo', 'app-error/config-invalid', 'exec redis-server --maxmemroy 1gb'),
    program(
      'redis-dump',
      'app-error/data-on-volume',
      'echo not a dump >/data/dump.rdb; exec redis-server --dir /data',
      lasting('redis'),
    ),
    program(
      'redis-password',
      'app-error/credentials-rejected',
      `${redis('--requirepass right')}; exec redis-cli -e ping`,
    ),
    program(
      'redis-clients',
      'dependency-unreachable/overloaded',
      `${redis('--maxclients 1')}; redis-cli blpop queue 0 & sleep 1; exec redis-cli -e ping`,
    ),
  ],
};
