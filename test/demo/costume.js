// Loaded before Holdgate on a demo laptop. It gives the laptop its own name, and a clock that the demo can set back.
import { readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';

const { DEMO_HOST, DEMO_USER, DEMO_CLOCK } = process.env;
const realNow = Date.now;

os.hostname = () => DEMO_HOST;
os.userInfo = () => ({ username: DEMO_USER });
syncBuiltinESMExports();
Date.now = () => realNow() - Number(readFileSync(DEMO_CLOCK, 'utf8'));
