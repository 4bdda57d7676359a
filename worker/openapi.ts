// The API's description, made from the routes and the schemas that they check requests with.
import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema';
import type * as v from 'valibot';
import manifest from '../package.json' with { type: 'json' };
import { API_PREFIX, ApiError } from '../schema/api.ts';
import type { Route } from './routes/route.ts';

const TOKENS = {
  viewer: 'An API token of any role',
  approver: 'An API token with the role approver or admin',
  admin: "An API token with the role admin, or the server's HOLDGATE_ADMIN_TOKEN",
  invite: "An invite's token",
  device: "A device's token",
} satisfies Record<Exclude<Route['access'], 'anyone'>, string>;

/** Checks that JSON Schema cannot say, such as that a date exists, are left out. */
function describe(schema: v.GenericSchema): JsonSchema {
  const { $schema: _, ...described } = toJsonSchema(schema, {
    target: 'draft-2020-12',
    typeMode: 'input',
    errorMode: 'ignore',
  });
  return described;
}

const asJson = (schema: v.GenericSchema): object => ({ 'application/json': { schema: describe(schema) } });

function parameters(place: 'path' | 'query', schema: v.GenericSchema | undefined): object[] {
  const { properties = {}, required = [] } = schema ? describe(schema) : {};
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema,
  }));
}

function success({ response, textTypes }: Route): object {
  if (response) return { '2XX': { description: 'Done', content: asJson(response) } };
  if (!textTypes) return { 204: { description: 'Done' } };
  const content = Object.fromEntries(textTypes.map((type) => [type, { schema: { type: 'string' } }]));
  return { 200: { description: 'Done', content } };
}

function operation(route: Route): object {
  const { method, path, summary, access, params, query, body } = route;
  return {
    operationId: `${method}${path}`.toLowerCase().replace(/\W+(.)/g, (_, letter) => letter.toUpperCase()),
    summary,
    security: access === 'anyone' ? [] : [{ [access]: [] }],
    parameters: [...parameters('path', params), ...parameters('query', query)],
    ...(body && { requestBody: { required: true, content: asJson(body) } }),
    responses: { ...success(route), default: { $ref: '#/components/responses/Error' } },
  };
}

export function describeApi(routes: Route[]): Record<string, unknown> {
  const paths = [...Map.groupBy(routes, ({ path }) => path.replace(/:(\w+)/g, '{$1}'))].map(([path, group]) => [
    path,
    Object.fromEntries(group.map((route) => [route.method.toLowerCase(), operation(route)])),
  ]);
  const schemes = Object.entries(TOKENS).map(([name, description]) => [
    name,
    { type: 'http', scheme: 'bearer', description },
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'Holdgate fleet API', version: manifest.version },
    servers: [{ url: API_PREFIX }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: Object.fromEntries(schemes),
      responses: { Error: { description: 'Refused or failed', content: asJson(ApiError) } },
    },
  };
}
