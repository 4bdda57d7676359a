// The one entry that Holdgate adds to `permissions.allow`, so that a held session can post its note unprompted.
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { append, remove } from './json-text.ts';
import { isObject, parseValidJson, type Settings, type SettingsFile } from './settings-file.ts';

const rulesIn = ({ permissions }: Settings): unknown[] =>
  isObject(permissions) && Array.isArray(permissions.allow) ? permissions.allow : [];

/** The containers that an uninstall must leave, and the rule itself if the user had it first. */
export function usersOwn(settings: Settings, rule: string | undefined): string[] {
  const { permissions } = settings;
  if (rule && rulesIn(settings).includes(rule)) return [rule];
  if (isDeepStrictEqual(permissions, {})) return ['permissions'];
  return isObject(permissions) && isDeepStrictEqual(permissions.allow, []) ? ['permissions.allow'] : [];
}

export function withRule({ path, settings }: SettingsFile, text: string, rule: string | undefined): string {
  const { permissions } = settings;
  if (!rule || rulesIn(settings).includes(rule)) return text;
  if (permissions === undefined) return append(text, [], { allow: [rule] }, 'permissions');
  if (!isObject(permissions)) throw new UserError(`${path}: "permissions" must be an object.`);
  if (permissions.allow === undefined) return append(text, ['permissions'], [rule], 'allow');
  if (!Array.isArray(permissions.allow)) throw new UserError(`${path}: "permissions.allow" must be a list.`);
  return append(text, ['permissions', 'allow'], rule);
}

export function withoutRule(text: string, rule: string | undefined, keep: readonly string[]): string {
  const settings = parseValidJson(text);
  const rules = rulesIn(settings);
  if (!rule || !rules.includes(rule) || keep.includes(rule)) return text;
  if (rules.length > 1 || keep.includes('permissions.allow')) {
    return remove(text, ['permissions', 'allow', rules.lastIndexOf(rule)]);
  }
  const holdsMore = Object.keys(settings.permissions).length > 1 || keep.includes('permissions');
  return remove(text, holdsMore ? ['permissions', 'allow'] : ['permissions']);
}
