import * as v from 'valibot';
import { CompiledPolicy } from '../../schema/policy.ts';
import { UserError } from '../base/errors.ts';
import { onUnreadable } from '../engine/layer.ts';
import { fileStamp, readJson, removeFile, replaceFile, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';

const FIX = 'Run `holdgate policy use FILE` again, or `holdgate policy clear`.';

const UserPolicy = v.object({ format: v.literal(1), source: v.string(), policy: CompiledPolicy });
export type UserPolicy = v.InferOutput<typeof UserPolicy>;

export function readUserPolicy(home: Home): UserPolicy | undefined {
  const wasSet = fileStamp(home.onError.user) !== '';
  const stored = readJson(home.userPolicy, UserPolicy, FIX);
  if (!stored && wasSet) throw new UserError(`${home.userPolicy} is missing. ${FIX}`);
  return stored;
}

export function writeUserPolicy(home: Home, source: string, policy: CompiledPolicy): void {
  writeJson(home.userPolicy, { format: 1, source, policy });
  replaceFile(home.onError.user, `${onUnreadable(policy)}\n`);
}

export function removeUserPolicy(home: Home): void {
  removeFile(home.onError.user);
  removeFile(home.userPolicy);
}
