// What an organisation's settings for Codex say about hooks. Users cannot override them.
import { join } from 'node:path';
import { attempt, messageOf } from '../../base/errors.ts';
import { managedProfiles, readPlist } from '../../host/plist.ts';
import { ASK_THE_ADMIN } from '../../policy/managed-enrolment.ts';
import { entriesIn } from '../formats/hook-entries.ts';
import type { Obstacle, Place } from '../wiring.ts';
import { type Config, hooksFeature, parseConfig, readConfig } from './config.ts';

/** A macOS profile holds each TOML file as base64. */
const readProfile = (path: string, key: string): Config =>
  parseConfig(path, Buffer.from(String(readPlist(path)[key] ?? ''), 'base64'));

const folderIn = (env: NodeJS.ProcessEnv): string => env.HOLDGATE_CODEX_MANAGED_DIR || '/etc/codex';

export const requirementsPath = (env: NodeJS.ProcessEnv): string => join(folderIn(env), 'requirements.toml');

/** Highest first. The first that has a setting decides it. */
function layers({ env, userHome }: Place, profileKey: string, file: string): { path: string; config: Config }[] {
  const path = join(folderIn(env), file);
  return managedProfiles('com.openai.codex', userHome, env.HOLDGATE_CODEX_MANAGED_DIR)
    .map((profile) => ({ path: profile, config: readProfile(profile, profileKey) }))
    .concat({ path, config: readConfig(path) });
}

function problemIn(place: Place): string | undefined {
  const required = layers(place, 'requirements_toml_base64', 'requirements.toml');
  const all = [...required, ...layers(place, 'config_toml_base64', 'managed_config.toml')];
  const feature = all.find(({ config }) => hooksFeature(config) !== undefined);
  if (feature && hooksFeature(feature.config) === false) return `${feature.path} turns the "hooks" feature off.`;

  const lock = required.find(({ config }) => config('allow_managed_hooks_only') !== undefined);
  const isWired = all.some(({ config }) => entriesIn({ hooks: config('hooks') }).length > 0);
  if (isWired || lock?.config('allow_managed_hooks_only') !== true) return undefined;
  return `${lock.path}: "allow_managed_hooks_only" is true, so users' and projects' hooks do not run.`;
}

/** Whether the organisation keeps the feature on, whatever a user or a project sets. */
export function areHooksRequired(place: Place): boolean {
  const required = attempt(() => layers(place, 'requirements_toml_base64', 'requirements.toml')) ?? [];
  return required.map(({ config }) => hooksFeature(config)).find((value) => value !== undefined) === true;
}

export function requirementObstacles(place: Place): Obstacle[] {
  try {
    const problem = problemIn(place);
    return problem ? [{ problem, fix: ASK_THE_ADMIN }] : [];
  } catch (error) {
    return [{ problem: messageOf(error), fix: ASK_THE_ADMIN }];
  }
}
