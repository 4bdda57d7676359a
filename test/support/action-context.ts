import { openActionContext } from '../../relay/ops/action-context.ts';
import type { useOps } from './ops.ts';

/** What a command finds when a session runs it, or with none, the person. */
export const actionContextOf = (box: ReturnType<typeof useOps>, session?: string) =>
  openActionContext(box.device, box.world(), session ? { name: 'test', given: [] } : undefined, session);
