import { between, opSettings, Paths, setting, strict } from './common.ts';

export const ReadGuard = opSettings('Warns of reads that fill the context for nothing.', {
  strict: strict('After the warning, refuses further such reads.'),
  max_repeats: setting(between(1, 100), 2, 'How often one range of an unchanged file may be read.'),
  paths: setting(Paths, [], 'Files that count towards max_reads.'),
  max_reads: setting(between(1, 1000), 5, 'How many reads under those paths a turn may make.'),
});
