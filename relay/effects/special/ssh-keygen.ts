import type { Running } from '../invoke.ts';

/** With one of these it looks at, converts or changes a key that is there, or works on known hosts. */
const OTHER_JOBS = [...'ABceFHiIkKlLMpQrRsyY'].map((letter) => `-${letter}`);

/** Making a key writes the file that `-f` names, or the default one for the key's type. */
export function sshKeygen({ parsed, values, builder, context }: Running): void {
  if (parsed.hasAny(OTHER_JOBS)) return;
  const type = (values('-t').at(-1) ?? 'ed25519').replace('-', '_');
  builder.write(values('-f').at(-1) ?? `${context.analysis.world.home}/.ssh/id_${type}`);
}
