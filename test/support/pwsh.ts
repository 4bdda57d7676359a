import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';

/** Empty where PowerShell is not installed. */
export const PWSH = spawnSync('sh', ['-c', 'command -v pwsh'], { encoding: 'utf8' }).stdout.trim();

export const PWSH_ENV = {
  PATH: `${dirname(PWSH)}:/usr/bin:/bin`,
  POWERSHELL_TELEMETRY_OPTOUT: '1',
  POWERSHELL_UPDATECHECK: 'Off',
  DOTNET_ROOT: process.env.DOTNET_ROOT,
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
};
