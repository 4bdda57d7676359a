// `install` and `uninstall` with `--scope managed`.

import { statSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import * as v from 'valibot';
import { SUITABLE_NODE } from '../../schema/node-version.ts';
import { WIRINGS } from '../agents/wired.ts';
import { hasCode, messageOf, UserError } from '../base/errors.ts';
import { plural } from '../base/text.ts';
import { currentHome } from '../host/home.ts';
import { currentInstallation } from '../host/installation.ts';
import {
  type Change,
  type ManagedTarget,
  type ManagedWiring,
  planManagedInstall,
  planManagedUninstall,
} from '../setup/managed/installer.ts';
import { fetchOffer } from '../setup/managed/offer.ts';
import { folderOf } from '../setup/package/contents.ts';
import { currentPlace } from './context.ts';
import { inviteFrom } from './input.ts';
import { parsedBy } from './options.ts';
import { print, remark } from './output.ts';

/** Where Node's own installers put it. The launcher goes on to PATH when nothing is there. */
const USUAL_NODE = '/usr/local/bin/node';

export interface ManagedOptions {
  agent: string;
  scope: string;
  dryRun?: boolean;
  invite?: string | undefined;
  stage?: string;
  platform?: string;
  node?: string;
}

const AbsolutePath = v.pipe(v.string(), v.check(isAbsolute, 'Expected an absolute path'));

export const withManagedOptions = (command: Command): Command =>
  command
    .optionsGroup('With --scope managed, which installs for every user:')
    .option('--invite <code>', 'with which each user enrols (default: HOLDGATE_INVITE)')
    .option('--stage <folder>', 'write under this folder instead of /, for a package or an image')
    .addOption(new Option('--platform <name>', 'what the staged files are for').choices(['linux', 'darwin']))
    .option(
      '--node <path>',
      `Node on those machines (default: this one, or staged, ${USUAL_NODE})`,
      parsedBy(AbsolutePath),
    );

export function isForAllUsers(options: ManagedOptions): boolean {
  if (options.scope === 'managed') return true;
  const stray = (['invite', 'stage', 'platform', 'node'] as const).find((name) => options[name] !== undefined);
  if (stray) throw new UserError(`--${stray} goes with --scope managed.`);
  return false;
}

const MANAGEABLE = [...WIRINGS.values()].filter((wiring): wiring is ManagedWiring => wiring.managedPath !== undefined);

function targetOf({ agent, stage, platform }: Pick<ManagedOptions, 'agent' | 'stage' | 'platform'>): ManagedTarget {
  const wirings = MANAGEABLE.filter(({ name }) => agent === 'all' || name === agent);
  if (wirings.length === 0) {
    throw new UserError(
      `Holdgate cannot wire ${agent} for every user. Each can run \`holdgate install --agent ${agent}\`.`,
    );
  }
  if (stage === '') throw new UserError('--stage is empty. Name a folder.');
  if (platform && !stage) throw new UserError('--platform goes with --stage.');
  const root = resolve(stage ?? '/');
  return { home: currentHome(), place: currentPlace(), wirings, platform: platform ?? process.platform, root };
}

function carryOut(changes: readonly Change[], dryRun: boolean | undefined): void {
  try {
    if (!dryRun) for (const change of changes) change.apply();
  } catch (error) {
    if (!hasCode(error, 'EACCES') && !hasCode(error, 'EPERM')) throw error;
    throw new UserError(`${messageOf(error)}\nThese files are root's. Run this with sudo.`);
  }
}

const isOpenToAll = (path: string): boolean =>
  ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o001) !== 0 &&
  (path === '/' || isOpenToAll(dirname(path)));

export async function installManaged(options: ManagedOptions): Promise<void> {
  const { stage, dryRun } = options;
  const target = targetOf(options);
  const { enrolment, usesLeft, expiresAt } = await fetchOffer(inviteFrom(options.invite));
  const installation = currentInstallation();
  const node = options.node ?? (stage ? USUAL_NODE : installation.node);
  const changes = planManagedInstall(target, { folder: folderOf(installation), node, enrolment });
  carryOut(changes, dryRun);

  const { url, serial, sign_in } = enrolment.invite;
  print(
    dryRun ? 'Would write:' : 'Wrote:',
    ...changes.map(({ path }) => `  ${path}`),
    stage && `Install what is in ${target.root} at /, owned by root.`,
    `Each user enrols at ${url} ${sign_in ? 'by running `holdgate join --sign-in`' : 'on their first hook'}. The invite is good for ${plural(usesLeft, 'user')} until ${expiresAt}.`,
    serial > 0 ? `Release ${serial} applies until they have pulled one.` : 'The fleet has published no policy yet.',
  );
  if (sign_in)
    remark('Warning: until a user signs in, they get no newer release, and the fleet hears nothing of them.');
  if (!stage && !isOpenToAll(node)) {
    remark(
      `Warning: other users cannot run ${node}, so they need one on PATH: ${SUITABLE_NODE}. --node names another.`,
    );
  }
}

export function uninstallManaged({ agent, dryRun }: ManagedOptions): void {
  const changes = planManagedUninstall(targetOf({ agent }));
  carryOut(changes, dryRun);
  if (changes.length > 0) {
    print(
      dryRun ? 'Would remove Holdgate from:' : 'Removed Holdgate from:',
      ...changes.map(({ path }) => `  ${path}`),
      'Users stay enrolled until they run `holdgate leave` or are revoked.',
    );
  } else print(`This machine has no managed install${agent === 'all' ? '' : ` for ${agent}`}.`);
}
