import { existsSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { applyEdit, type FileEdit } from '../../agents/formats/hook-form.ts';
import { type Install, readInstalls, setInstall } from '../../agents/installs.ts';
import { formOf } from '../../agents/wired.ts';
import type { Place, Scope, Wiring } from '../../agents/wiring.ts';
import { attempt, UserError } from '../../base/errors.ts';
import type { Home } from '../../host/home.ts';

export interface Target {
  wiring: Wiring;
  scope: Scope;
  place: Place;
  home: Home;
}

/** Worked out in full before anything is written. */
export interface Plan {
  path: string;
  changes: boolean;
  edits: FileEdit[];
  apply(): void;
}

function leavingUnchanged(plan: () => Plan): Plan {
  try {
    return plan();
  } catch (error) {
    throw error instanceof UserError
      ? new UserError(`${error.message} Nothing was changed. Mend it and run this again.`)
      : error;
  }
}

const recorded = (home: Home, path: string): Install | undefined =>
  readInstalls(home).find((install) => install.path === path);

const missingFolders = (path: string): string[] =>
  existsSync(dirname(path)) ? [] : [dirname(path), ...missingFolders(dirname(path))];

export const planInstall = ({ wiring, scope, place, home }: Target): Plan =>
  leavingUnchanged(() => {
    const form = formOf(wiring, scope);
    const path = wiring.settingsPath(scope, place);
    const earlier = form.hooksAt(wiring, path).length > 0 ? recorded(home, path) : undefined;
    const wanted = new Map(wiring.events.map((event) => [event, wiring.handler(event, scope, home, place)]));
    const { edits, before } = form.adding(wiring, path, wanted, earlier?.before);
    return {
      path,
      changes: edits.some(({ changes }) => changes),
      edits,
      apply() {
        const made = [...new Set(edits.flatMap((edit) => missingFolders(edit.path)))];
        edits.forEach(applyEdit);
        if (!earlier) setInstall(home, path, { agent: wiring.name, scope, path, before, made });
      },
    };
  });

export const planUninstall = ({ wiring, scope, place, home }: Target): Plan =>
  leavingUnchanged(() => {
    const path = wiring.settingsPath(scope, place);
    const { before, made = [] } = recorded(home, path) ?? {};
    const edits = formOf(wiring, scope).removing(wiring, path, before);
    return {
      path,
      changes: edits.some(({ changes }) => changes),
      edits,
      apply() {
        // First, so that a running session takes the change for an uninstall and not for tampering.
        if (before) setInstall(home, path, undefined);
        edits.forEach(applyEdit);
        // An agent's folder is taken to show that the user has that agent. One that is not empty stays.
        for (const folder of made) attempt(() => rmdirSync(folder));
      },
    };
  });
