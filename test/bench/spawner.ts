// Times programs from a process of its own, since a large parent adds milliseconds to every start.
// It reads `{ contenders, rounds, warmUp }` on stdin, and prints each one's times.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { interleave } from './measure.ts';

const { contenders, rounds, warmUp } = JSON.parse(readFileSync(0, 'utf8'));

function runnerOf({ argv: [program, ...args], inputs, ...options }) {
  const buffers = inputs.map((input) => Buffer.from(input));
  return (round: number) => {
    const { status, stdout } = spawnSync(program, args, { ...options, input: buffers[round % buffers.length] });
    if (status !== 0 || /cannot run|could not be checked/.test(stdout)) throw new Error(`A hook failed: ${stdout}`);
  };
}

const runners = Object.entries(contenders).map(([name, contender]) => [name, runnerOf(contender)]);
console.log(JSON.stringify(await interleave(Object.fromEntries(runners), rounds, warmUp)));
