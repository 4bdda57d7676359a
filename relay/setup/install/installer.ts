import { entriesIn } from '../../agents/formats/hook-entries.ts';
import { fileBehind, readSettings, writeSettings } from '../../agents/formats/settings-file.ts';
import { type Install, readInstalls, setInstall } from '../../agents/installs.ts';
import type { Place, Scope, Wiring } from '../../agents/wiring.ts';
import { UserError } from '../../base/errors.ts';
import { removeFile } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { usersOwn, withoutRule, withRule } from './allow-rule.ts';
import { emptyContainers, withEntries, withoutEntries } from './edit-hooks.ts';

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
  /** Undefined when there will be no file. */
  text: string | undefined;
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

export const planInstall = ({ wiring, scope, place, home }: Target): Plan =>
  leavingUnchanged(() => {
    const file = readSettings(wiring.settingsPath(scope, place), wiring.syntax);
    const { path } = file;
    const earlier = entriesIn(file.settings).length > 0 ? recorded(home, path) : undefined;
    const before = earlier?.before ?? {
      existed: file.text !== undefined,
      blank: file.text?.trim() === '' ? file.text : undefined,
      empty: [...emptyContainers(file.settings), ...usersOwn(file.settings, wiring.noteRule)],
    };
    const wanted = new Map(wiring.events.map((event) => [event, wiring.handler(event, scope, home, place)]));
    const text = withRule(file, withEntries(file, wanted, before.empty), wiring.noteRule);
    const changes = text !== file.text;
    return {
      path,
      changes,
      text,
      apply() {
        if (changes) writeSettings(file, text);
        if (!earlier) setInstall(home, path, { agent: wiring.name, scope, path, before });
      },
    };
  });

export const planUninstall = ({ wiring, scope, place, home }: Target): Plan =>
  leavingUnchanged(() => {
    const file = readSettings(wiring.settingsPath(scope, place), wiring.syntax);
    const { path } = file;
    const before = recorded(home, path)?.before;
    const changes = entriesIn(file.settings).length > 0;
    const keep = before?.empty ?? [];
    let text = file.text && changes ? withoutEntries(withoutRule(file.text, wiring.noteRule, keep), keep) : file.text;
    if (changes && before && text === '{}\n') text = before.existed ? (before.blank ?? text) : undefined;
    return {
      path,
      changes,
      text,
      apply() {
        // First, so that a running session takes the change for an uninstall and not for tampering.
        if (before) setInstall(home, path, undefined);
        if (!changes) return;
        if (text === undefined) removeFile(fileBehind(path));
        else writeSettings(file, text);
      },
    };
  });
