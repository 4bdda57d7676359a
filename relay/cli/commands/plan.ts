import type { Command } from 'commander';
import { showPlans } from '../../ops/plan-sync/actions.ts';
import { opAction } from '../op-action.ts';

export function define(command: Command): void {
  opAction(
    command.description("list this project's synced plans, newest first, or print one").argument('[name]'),
    showPlans,
  );
}
