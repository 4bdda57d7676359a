#!/bin/sh
# Installs the fleet's version of Holdgate, joins the fleet and wires the hooks:
#
#   curl -fsSL https://FLEET/install.sh | sh -s -- CODE [options of `holdgate setup`]
#
# CODE comes from `holdgate fleet invite`, and may be in HOLDGATE_INVITE instead. The script is the same for every fleet.
# POSIX sh and tools only. Nothing runs before the last line, so a download that was cut short does nothing.
set -e

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# The caller's settings for Node are meant for a project. Flags for proxies and CAs still count.
drop_node_settings() {
  options=${NODE_OPTIONS-}
  unset NODE_OPTIONS NODE_PATH NODE_DEBUG NODE_DEBUG_NATIVE NODE_V8_COVERAGE NODE_ICU_DATA NODE_PRESERVE_SYMLINKS \
    NODE_PRESERVE_SYMLINKS_MAIN NODE_PENDING_DEPRECATION NODE_REDIRECT_WARNINGS NODE_TLS_REJECT_UNAUTHORIZED \
    NODE_CHANNEL_FD NODE_UNIQUE_ID OPENSSL_CONF
  case " $options " in *' --use-env-proxy '*) export NODE_USE_ENV_PROXY=1 ;; esac
  case " $options " in *' --use-system-ca '*) export NODE_USE_SYSTEM_CA=1 ;; esac
  case " $options " in *' --use-openssl-ca '*) export NODE_OPTIONS=--use-openssl-ca ;; esac
}

# The SQLite of Node 23 lacks what Holdgate needs.
suitable='Node 22.19 or a later 22, or Node 24 or later'
is_suitable() {
  [ -x "$1" ] && "$1" -e '
    const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major >= 24 || (major === 22 && minor >= 19) ? 0 : 1)' </dev/null >/dev/null 2>&1
}

# The one on PATH is often pinned to an old version by a project, while a version manager holds a newer one.
find_node() {
  if [ -n "${HOLDGATE_NODE-}" ]; then
    node=$HOLDGATE_NODE
    is_suitable "$node" || fail "HOLDGATE_NODE names $node, which is not $suitable."
    return
  fi
  data=${XDG_DATA_HOME:-${HOME-}/.local/share}
  for node in "$(command -v node)" \
    "${NVM_DIR:-${HOME-}/.nvm}"/versions/node/*/bin/node \
    "$data"/fnm/node-versions/*/installation/bin/node \
    "${HOME-}/Library/Application Support/fnm"/node-versions/*/installation/bin/node \
    "$data"/mise/installs/node/*/bin/node \
    "${HOME-}"/.asdf/installs/nodejs/*/bin/node \
    "${HOME-}"/.volta/tools/image/node/*/bin/node \
    /opt/homebrew/bin/node /opt/homebrew/opt/node@*/bin/node /usr/local/bin/node /usr/bin/node; do
    is_suitable "$node" && return
  done
  fail "Holdgate needs $suitable; PATH has $(node --version 2>/dev/null </dev/null || echo none)." \
    'Install it (`brew install node`, `nvm install 24`, or https://nodejs.org/en/download) and run this again.' \
    'If you have one elsewhere, set HOLDGATE_NODE to its path.'
}

# Saves the tarball at $1, once the invite vouches for the key, the key for the release, and the release for the tarball.
download() {
  "$node" --no-warnings --input-type=module - "$1" <<'JS'
import { createHash, verify } from 'node:crypto';
import { writeFileSync } from 'node:fs';

function fail(message) {
  console.error(`Nothing was installed: ${message}`);
  process.exit(1);
}
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const fingerprint = (key) => sha256(Buffer.from(key, 'base64url'));

function isSigned(type, { payload, signature }, x) {
  const key = { format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } };
  return verify(null, Buffer.from(`holdgate/v1 ${type}\n${payload}`), key, Buffer.from(signature, 'base64url'));
}

// The same checks as in schema/signers.ts, which this machine does not have yet.
function isApproved(type, { payload, signatures = [] }, under, sets) {
  const text = `${type} ${under?.sha256 ?? 'first'}\n${payload}`;
  const approves = ({ key }) =>
    signatures.some((one) => one.key === key && isSigned('approval', { payload: text, signature: one.signature }, key));
  return sets.every((set) => !set || set.signers.filter(approves).length >= set.threshold);
}

function currentSigners(chain, fleetKey) {
  const sets = chain.map(({ payload }) => ({ ...JSON.parse(payload), sha256: sha256(payload) }));
  let current = sets.find((set) => set.sha256 === invite.signers);
  if (invite.signers && !current) fail(`${invite.url} withholds the signers that the invite names. Tell its admin.`);
  for (const [index, next] of sets.entries()) {
    if (next.fleet !== invite.fleet || next.previous !== (current?.sha256 ?? null)) continue;
    if (!current && !isSigned('signers', chain[index], fleetKey)) continue;
    if (isApproved('signers', chain[index], current, [current, next])) current = next;
  }
  return current;
}

function readInvite(code) {
  try {
    const invite = JSON.parse(Buffer.from(/^hg1_(.+)/.exec(code.replace(/\s/g, ''))[1], 'base64url'));
    return new URL(invite.url) && invite;
  } catch {
    fail('that is not a whole invite code. Copy all that `holdgate fleet invite` printed.');
  }
}
const invite = readInvite(process.env.HOLDGATE_INVITE);

async function get(path, headers) {
  const response = await fetch(invite.url + path, { headers, redirect: 'manual', signal: AbortSignal.timeout(120_000) });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  fail(`${invite.url} answered ${response.status}: ${JSON.stringify(error?.message ?? response.statusText)}.`);
}

try {
  const offer = await get('/api/v1/invite/release', { authorization: `Bearer ${invite.token}` });
  const { public_key: x, rotations = [], signers: chain = [], release: envelope } = await offer.json();
  // The invite names one key, and each key vouches for the next.
  let trusted = invite.fingerprint;
  for (const rotation of rotations) {
    const { fleet, previous_key: previous, public_key: next } = JSON.parse(rotation.payload);
    const follows = fleet === invite.fleet && fingerprint(previous) === trusted;
    if (follows && isSigned('rotation', rotation, previous)) trusted = fingerprint(next);
  }
  if (fingerprint(x) !== trusted) {
    fail(`${invite.url} has another signing key than the invite names. Ask the fleet's admin for a new invite.`);
  }
  const release = JSON.parse(envelope?.payload ?? '{}');
  if (!release.package) fail('the fleet offers no package yet. Its admin can run `holdgate fleet package`.');

  const signers = currentSigners(chain, x);
  const isGenuine = signers
    ? sha256(envelope.payload) === signers.release?.sha256 || isApproved('release', envelope, signers, [signers])
    : isSigned('release', envelope, x);
  if (!isGenuine || release.fleet !== invite.fleet || release.serial < invite.serial) {
    fail(`the release from ${invite.url} is not signed by the fleet, or is older than the invite. Tell its admin.`);
  }
  const tarball = await (await get(`/packages/${release.package.sha256}.tgz`)).bytes();
  if (sha256(tarball) !== release.package.sha256) {
    fail(`the package from ${invite.url} is not the one that the fleet signed. Tell its admin.`);
  }
  writeFileSync(process.argv[2], tarball);
} catch (error) {
  if (!error.cause && error.name !== 'TimeoutError') fail(`${invite.url} did not answer as a Holdgate server does.`);
  fail(`cannot reach ${invite.url}: ${error.cause?.message || error.cause?.code || error.message}.
Behind a proxy, export HTTPS_PROXY and NODE_USE_ENV_PROXY=1 (Node 22.21 or later); for a private CA, NODE_EXTRA_CA_CERTS.`);
}
JS
}

main() {
  usage='Usage: curl -fsSL https://FLEET/install.sh | sh -s -- CODE [--agent NAME] [--owner WHO] [--scope managed]'
  case ${1-} in
    -h | --help) echo "$usage" && return ;;
    '' | -*) ;;
    *) HOLDGATE_INVITE=$1 && shift ;;
  esac
  case $(uname -s) in
    MINGW* | MSYS* | CYGWIN* | Windows*)
      fail 'Holdgate does not run on native Windows. Install it and the agent inside WSL: https://aka.ms/wsl'
      ;;
  esac
  [ -n "${HOLDGATE_INVITE-}" ] || fail 'An invite code is missing. It comes from `holdgate fleet invite`.' "$usage"
  export HOLDGATE_INVITE
  command -v bash >/dev/null || fail "Holdgate's hook needs bash 3.2 or later. Install bash and run this again."
  drop_node_settings
  find_node

  folder=$(mktemp -d "${TMPDIR:-/tmp}/holdgate.XXXXXX")
  trap 'rm -rf "$folder"' EXIT
  trap 'exit 1' HUP INT TERM
  download "$folder/holdgate.tgz"
  tar -xzf "$folder/holdgate.tgz" -C "$folder"
  "$node" "$folder/package/dist/holdgate.js" setup "$@" </dev/null
}

main "$@"
