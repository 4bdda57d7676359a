// What undo and the tripwire add to a hook, in a small and a large repository. The commands are only judged.
import { execFileSync } from 'node:child_process';
import { createMachine } from '../support/machine.ts';
import { contender, interleave } from './hook.ts';
import { against, median, report } from './measure.ts';
import { fullPolicy } from './workload.ts';

const WARM_UP = 10;
const ROUNDS = 60;

async function measure(files: number) {
  const machine = createMachine();
  try {
    for (let n = 0; n < files; n++) machine.write(`src/m${n % 500}/f${n}.ts`, `export const n = ${n};\n`);
    machine.write('.gitignore', 'dist\n');
    machine.git('add', '.');
    machine.git('commit', '-qm', 'Add the source');
    for (const n of [1, 2, 3]) machine.write(`src/m${n}/f${n}.ts`, 'changed\n');
    for (const n of [1, 2, 3]) machine.write(`notes/${n}.md`, `note ${n}\n`);
    machine.write('dist/index.js', '');
    // Until git has refreshed the index, it reads every file that is as new as the index is.
    execFileSync('sleep', ['1']);
    machine.git('status');
    const policy = JSON.parse(fullPolicy());
    await machine.enforce(JSON.stringify({ ...policy, ops: { ...policy.ops, undo: { lenient: true } } }));
    await machine.send('UserPromptSubmit', { prompt: 'Go on.' });

    const asking = (...commands: string[]) =>
      contender(
        machine,
        machine.installedHook('PreToolUse'),
        commands.map((command) => ({ agent_id: 'a1', tool_name: 'Bash', tool_input: { command } })),
      );
    const quiet = asking('cargo build', 'git status', 'rm -rf dist', 'grep -r n src');
    const samples = interleave(
      {
        'node -e 0': contender(machine, [process.execPath, '-e', '0'], [{}]),
        'git status': contender(machine, ['git', 'status', '--porcelain'], [{}]),
        'calls that lose nothing': quiet,
        'rm -rf, saving 3 files': asking('rm -rf notes'),
        'git reset --hard, saving 3 files': asking('git reset --hard'),
      },
      ROUNDS,
      WARM_UP,
    );
    // Each prompt of another session starts a checkpoint, which the call after the next program then runs beside.
    const prompt = {
      ...quiet,
      inputs: [machine.payload('UserPromptSubmit', { session_id: 'other', prompt: 'Go on.' })],
    };
    const node = contender(machine, [process.execPath, '-e', '0'], [{}]);
    const beside = interleave(
      { prompt: { ...prompt, argv: machine.installedHook('UserPromptSubmit') }, node, quiet },
      ROUNDS,
      WARM_UP,
    );

    const ms = (name: string) => median(samples[name]);
    const ofNode = ms('calls that lose nothing') / ms('node -e 0');
    const inStatuses = (name: string) => (ms(name) - ms('calls that lose nothing')) / ms('git status');
    const besideRatio = median(beside.quiet) / median(beside.node);
    const saving = Object.keys(samples).filter((name) => name.includes('saving'));
    report(`Undo, with ${files.toLocaleString('en')} files`, [
      ['', 'median ms', 'ratio', 'target'],
      ...['node -e 0', 'git status'].map((name) => [name, ms(name).toFixed(1), '', '']),
      [
        'calls that lose nothing',
        ms('calls that lose nothing').toFixed(1),
        `${ofNode.toFixed(3)} of node`,
        against(ofNode, 0.25),
      ],
      [
        'the same, during checkpoints',
        median(beside.quiet).toFixed(1),
        `${besideRatio.toFixed(3)} of node`,
        against(besideRatio, 0.25),
      ],
      ...saving.map((name) => [
        name,
        ms(name).toFixed(1),
        `${inStatuses(name).toFixed(2)} of git status more`,
        against(inStatuses(name), 1),
      ]),
    ]);
  } finally {
    machine.close();
  }
}

export async function benchUndo(_commands: string[], { size }) {
  for (const files of size ? [size] : [5000, 100_000]) await measure(files);
}
