import { ApiFailure, ERROR_STATUS } from '../errors.ts';

export type Handler = (request: Request, address: string | undefined) => Response | Promise<Response>;

/**
 * `drain` refuses new requests and waits for those in flight. Closing the listener does neither: Node goes on serving
 * a busy connection, and Deno cuts off a body that is still arriving.
 */
export function drainable(handle: Handler): { fetch: Handler; drain: () => Promise<unknown> } {
  const inFlight = new Set<Promise<Response>>();
  let draining = false;
  return {
    fetch(request, address) {
      if (draining) {
        const { code, body } = new ApiFailure('shutting_down', 'the server is shutting down; try again shortly');
        return Response.json(body, { status: ERROR_STATUS[code], headers: { connection: 'close' } });
      }
      const answer = Promise.resolve(handle(request, address));
      inFlight.add(answer);
      return answer.finally(() => inFlight.delete(answer));
    },
    drain() {
      draining = true;
      return Promise.allSettled(inFlight);
    },
  };
}
