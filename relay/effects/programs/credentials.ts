import type { Programs, Row } from './row.ts';

const password: Row = { options: '-p|--password=secret' };
const secretOperands: Row = { operands: 'secret...' };
const nameThenSecret: Row = { operands: 'text secret...' };
const literals: Row = { options: '--from-literal=secret' };

const nugetPush: Row = { options: '-k|--api-key=secret -sk|--symbol-api-key=secret' };
const keychainItem: Row = { options: '-w=secret -X=secret' };
const keychain: Row = { options: '-p=secret' };

/**
 * Where programs take a secret on their command line. An option whose own name says so, such as `--password`, is
 * redacted for every program and needs no row. Programs that another family describes may have their secrets marked there.
 */
export const credentials: Programs = {
  // Registries and build services.
  twine: password,
  maturin: { subcommands: { 'publish upload': password } },
  poetry: { subcommands: { publish: password, config: nameThenSecret } },
  uv: { subcommands: { publish: { options: '-p|--password=secret -t|--token=secret' } } },
  pdm: { subcommands: { publish: { options: '-P|--password=secret' } } },
  hatch: { subcommands: { publish: { options: '-a|--auth=secret' } } },
  'anaconda codecov codecovcli vercel doctl': { options: '-t=secret' },
  dotnet: {
    singleDash: true,
    subcommands: {
      nuget: { subcommands: { push: nugetPush, delete: nugetPush, add: password, update: password } },
      'user-secrets': { subcommands: { set: nameThenSecret } },
      'dev-certs': password,
    },
  },
  nuget: {
    singleDash: true,
    subcommands: { 'setapikey setApiKey': { operands: 'secret' }, push: { operands: 'text secret' } },
  },
  choco: { options: '-k|--key|--api-key=secret -p|--password=secret' },
  'vsce ovsx': { options: '-p|--pat=secret' },
  cargo: { subcommands: { login: { options: '--registry=', operands: 'secret' } } },
  'npm pnpm yarn gem': { options: '--otp=secret' },
  conan: { subcommands: { user: password } },
  netlify: { options: '--auth=secret' },
  snyk: { subcommands: { auth: { operands: 'secret' } } },
  ngrok: {
    subcommands: {
      authtoken: secretOperands,
      config: { subcommands: { 'add-authtoken add-api-key': secretOperands } },
    },
  },

  // Logins, clouds and stores of secrets.
  'docker podman nerdctl buildah skopeo': {
    options: '--creds=secret --src-creds=secret --dest-creds=secret',
    subcommands: { login: password },
  },
  'kubectl oc': { subcommands: { create: { subcommands: { secret: literals } } } },
  aws: {
    subcommands: {
      ssm: { subcommands: { 'put-parameter': { options: '--value=secret' } } },
      secretsmanager: { options: '--secret-string=secret --secret-binary=secret' },
    },
  },
  az: {
    options: '--connection-string=secret',
    subcommands: { keyvault: { options: '--value=secret' }, sql: password },
  },
  cf: { subcommands: { auth: nameThenSecret } },
  gh: { subcommands: { secret: { subcommands: { set: { options: '-b|--body=secret' } } } } },
  glab: {
    subcommands: {
      auth: { options: '-t|--token=secret' },
      variable: { subcommands: { 'set update': { ...nameThenSecret, options: '-v|--value=secret' } } },
    },
  },
  'fly flyctl': {
    options: '-t|--access-token=secret',
    subcommands: { secrets: { subcommands: { set: secretOperands } } },
  },
  'vercel vc': {
    subcommands: {
      env: {
        subcommands: { pull: { options: '--environment= --git-branch=', operands: 'write', otherwise: '.env.local' } },
      },
    },
  },
  heroku: { subcommands: { 'config:set': { ...secretOperands, options: '-a|--app=' } } },
  pulumi: {
    subcommands: {
      config: { subcommands: { set: { options: '--secret --path', when: [{ has: '--secret', ...nameThenSecret }] } } },
    },
  },
  'vault bao': {
    singleDash: true,
    subcommands: {
      login: secretOperands,
      kv: { subcommands: { 'put patch': nameThenSecret } },
      operator: { subcommands: { unseal: secretOperands } },
    },
  },
  mc: { subcommands: { alias: { subcommands: { set: { operands: 'text text secret secret' } } } } },

  // Databases and brokers.
  'mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlslap mysqlsh mariadb-dump mariadb-admin mariadb-import mariadb-check':
    {
      options: '-u|--user= -h|--host= -p|--password=?secret',
    },
  'mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell': password,
  'redis-cli valkey-cli redis-benchmark': { options: '-a|--pass=secret', subcommands: { 'auth AUTH': secretOperands } },
  'sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool': { options: '-P=secret' },
  influx: { singleDash: true, options: '-t|--token=secret -p|--password=secret' },
  etcdctl: { options: '--user=secret' },
  rabbitmqctl: {
    subcommands: { add_user: nameThenSecret, change_password: nameThenSecret, authenticate_user: nameThenSecret },
  },

  // Directories, shares, accounts and keys.
  'ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami': { options: '-w=secret' },
  ldappasswd: { options: '-w=secret -a=secret -s=secret' },
  'smbclient rpcclient': { options: '-U|--user=secret' },
  lftp: { options: '-u=secret' },
  'useradd usermod': password,
  htpasswd: { options: '-b -C=', when: [{ has: '-b', ...nameThenSecret }] },
  wpa_passphrase: nameThenSecret,
  'rar unrar': { options: '-p=?secret' },
  openssl: {
    singleDash: true,
    options: '-k=secret -K=secret -hmac=secret',
    subcommands: { passwd: { ...secretOperands, options: '-salt= -in= -1 -5 -6 -apr1' } },
  },
  'keytool jarsigner': {
    singleDash: true,
    options: `-storepass=secret -keypass=secret -new=secret -srcstorepass=secret -deststorepass=secret -srckeypass=secret
      -destkeypass=secret`,
  },
  security: {
    subcommands: {
      'add-generic-password': keychainItem,
      'add-internet-password': keychainItem,
      'create-keychain': keychain,
      'unlock-keychain': keychain,
      import: { options: '-P=secret' },
      'set-key-partition-list': { options: '-k=secret' },
    },
  },
};
