// Writes the files of a managed install, onto this machine or into a folder that stands for the root of others.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { applyEdit, type Before } from '../../agents/formats/hook-form.ts';
import { pluginBeside } from '../../agents/in-process/loader.ts';
import { formOf, managedFiles, WIRINGS } from '../../agents/wired.ts';
import type { Place, Wiring } from '../../agents/wiring.ts';
import { managedScripts } from '../../daemon/launcher.ts';
import { pluginText } from '../../daemon/plugin-file.ts';
import { replaceFile } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import type { ManagedEnrolment } from '../../policy/managed-enrolment.ts';
import { cliIn, copyPackage } from '../package/contents.ts';

export type ManagedWiring = Wiring & Required<Pick<Wiring, 'managedPath'>>;

export interface ManagedTarget {
  home: Home;
  place: Place;
  wirings: readonly ManagedWiring[];
  platform: string;
  /** `/`, or the staging folder. Paths inside the files never have it in front. */
  root: string;
}

export interface Change {
  path: string;
  apply(): void;
}

/** Every user must be able to enter it, whatever root's umask. */
function ensurePublicFolder(path: string): void {
  if (existsSync(path)) return;
  ensurePublicFolder(dirname(path));
  mkdirSync(path);
  chmodSync(path, 0o755);
}

const writing = (path: string, write: (path: string) => void): Change => ({
  path,
  apply() {
    ensurePublicFolder(dirname(path));
    write(path);
  },
});

/** The old copy goes only once the new one is whole, and it may be the one that is running. */
function replacePackage(from: string, to: string): void {
  const work = mkdtempSync(`${to}.`);
  try {
    copyPackage(from, join(work, 'new'));
    if (existsSync(to)) renameSync(to, join(work, 'old'));
    renameSync(join(work, 'new'), to);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** A managed install keeps no record, so its uninstall removes whatever it leaves empty. */
const NOTHING_BEFORE: Before = { existed: false, empty: [] };

function wiringChanges(wiring: ManagedWiring, { home, place, platform, root }: ManagedTarget): Change[] {
  const path = join(root, wiring.managedPath(platform, place.env));
  const forAll = { ...home, launcher: home.managed.launcher };
  const wanted = new Map(wiring.events.map((event) => [event, wiring.handler(event, 'user', forAll, place)]));
  const { edits } = formOf(wiring, 'managed').adding(wiring, path, wanted, NOTHING_BEFORE);
  return edits.map((edit) => writing(edit.path, () => applyEdit(edit)));
}

/** In order: the settings come last, so that no hook is wired to what is not there yet. */
export function planManagedInstall(
  target: ManagedTarget,
  source: { folder: string; node: string; enrolment: ManagedEnrolment },
): Change[] {
  const { managed } = target.home;
  const scripts = managedScripts(managed, { node: source.node, cli: cliIn(managed.package) });
  const plugin = pluginText(cliIn(source.folder), { launcher: managed.launcher });
  const file = (path: string, text: string, mode: number): Change =>
    writing(join(target.root, path), (at) => replaceFile(at, text, mode));
  return [
    writing(join(target.root, managed.package), (at) => replacePackage(source.folder, at)),
    file(managed.launcher, scripts.launcher, 0o755),
    ...(plugin ? [file(pluginBeside(managed.launcher), plugin, 0o644)] : []),
    file(managed.command, scripts.command, 0o755),
    file(managed.enrolment, `${JSON.stringify(source.enrolment, null, 2)}\n`, 0o644),
    ...target.wirings.flatMap((wiring) => wiringChanges(wiring, target)),
  ];
}

export function planManagedUninstall({ home, place, platform, wirings }: ManagedTarget): Change[] {
  const unwirings = wirings
    .flatMap((wiring) =>
      formOf(wiring, 'managed').removing(wiring, wiring.managedPath(platform, place.env), NOTHING_BEFORE),
    )
    .filter(({ changes }) => changes)
    .map((edit) => ({ path: edit.path, apply: () => applyEdit(edit) }));
  // The agents share one package and one enrolment, which go with the last of them.
  const others = [...WIRINGS.values()].filter((wiring) => !wirings.some(({ name }) => name === wiring.name));
  if (others.some((wiring) => managedFiles(wiring, place.env).length > 0)) return unwirings;
  const { enrolment, launcher, command, package: folder } = home.managed;
  const removals = [enrolment, launcher, pluginBeside(launcher), command, folder]
    .filter((path) => existsSync(path))
    .map((path) => ({ path, apply: () => rmSync(path, { recursive: true }) }));
  return [...unwirings, ...removals];
}
