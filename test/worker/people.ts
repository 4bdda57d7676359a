// The people of a simulated fleet. The figures are assumptions, not measurements.

/** How often a typical person's agent makes each call. The rest are of kinds that no rule here is about. */
export const HABITS = { 'cd web && npm test': 0.04, 'git stash pop': 0.005, 'terraform apply': 0.001 };

/** The chance that a laptop is in use in a given hour. */
export const AT_WORK = 0.6;

/** People differ: a fifth never run a given command, and some run it several times as often as most. */
export function drawPerson(random) {
  const own = (share) => (random() < 0.2 ? 0 : -1.25 * share * Math.log(random()));
  const habits = Object.fromEntries(Object.entries(HABITS).map(([command, share]) => [command, own(share)]));
  return { habits, callsAnHour: 40 + 160 * random() };
}

export function drawHour(random, { habits, callsAnHour }, refusedCommands) {
  const share = refusedCommands.reduce((sum, command) => sum + habits[command], 0);
  const calls = Math.ceil(callsAnHour * 2 * random());
  let refused = 0;
  for (let call = 0; call < calls; call++) if (random() < share) refused++;
  return { calls, refused };
}
