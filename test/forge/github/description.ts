// Holds requests and answers to GitHub's published descriptions, which `.ci/install-tools` fetches.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Ajv, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';

const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'troupe-test-tools/github-api-24.0.0');
const file = join(folder, 'api.github.com.json');
export const hasDescription = existsSync(file);

interface Content {
  required?: boolean;
  content?: Record<string, { schema?: { properties?: object } }>;
}
interface Parameter {
  name: string;
  in: string;
  required?: boolean;
  schema: { type?: string };
}
interface Operation {
  parameters?: Parameter[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

/** Any request may get these, though few operations list them. */
const GENERAL = [304, 401, 403, 404];

/** Each check gives what is wrong, in words. */
export class Description {
  private readonly document: { paths: Record<string, Record<string, Operation>> } = JSON.parse(
    readFileSync(file, 'utf8'),
  );
  private readonly ajv = formats.default(
    new Ajv({ strict: false, logger: false, validateSchema: false, inlineRefs: false }),
  );
  private readonly compiled = new Map<object, ValidateFunction>();
  private readonly added = new Set<string>();
  /** Those with the fewest parameters first, so that `/issues/comments` is not taken for an issue. */
  private readonly paths = Object.keys(this.document.paths)
    .sort((a, b) => a.split('{').length - b.split('{').length)
    .map((path) => ({
      path,
      pattern: new RegExp(`^${path.replace(/\{([^}]+)\}/g, (_, name) => `(?<${name.replaceAll('-', '_')}>[^/]+)`)}$`),
    }));

  request(method: string, url: URL, body: unknown): string[] {
    const found = this.find(method, url);
    if (!found) return ['there is no such operation'];
    const parameters = (found.operation.parameters ?? []).map((each) => this.resolve(each));
    const faults = [...url.searchParams.keys()]
      .filter((name) => !parameters.some((each) => each.in === 'query' && each.name === name))
      .map((name) => `there is no parameter ${name}`);
    for (const { name, in: where, required, schema } of parameters) {
      const value = where === 'path' ? decodeURIComponent(found.values[name]) : url.searchParams.get(name);
      if (value === null) faults.push(...(required ? [`${name} is missing`] : []));
      else faults.push(...this.check(name, schema, schema.type === 'integer' ? Number(value) : value));
    }
    const { required, content } = found.operation.requestBody ?? {};
    const schema = content?.['application/json']?.schema;
    if (body === undefined) return required ? [...faults, 'the body is missing'] : faults;
    if (!schema) return [...faults, 'it takes no body'];
    const unknown = Object.keys(body as object).filter((key) => schema.properties && !(key in schema.properties));
    return [...faults, ...this.check('body', schema, body), ...unknown.map((key) => `the body has no ${key}`)];
  }

  answer(method: string, url: URL, status: number, body: unknown): string[] {
    const listed = this.find(method, url)?.operation.responses[status];
    if (!listed && !GENERAL.includes(status)) return [`it is never answered ${status}`];
    const schema = listed
      ? this.resolve(listed).content?.['application/json']?.schema
      : { $ref: '#/components/schemas/basic-error' };
    return schema && status !== 304 ? this.check('answer', schema, body) : [];
  }

  private find(method: string, { pathname }: URL) {
    for (const { path, pattern } of this.paths) {
      const match = pattern.exec(pathname);
      const operation = match && this.document.paths[path][method.toLowerCase()];
      if (operation) return { operation, values: match.groups ?? {} };
    }
  }

  private check(what: string, schema: object, value: unknown): string[] {
    const validate = this.compiled.get(schema) ?? this.ajv.compile(this.convert(schema) as object);
    this.compiled.set(schema, validate);
    return validate(value) ? [] : [this.ajv.errorsText(validate.errors?.slice(0, 3), { dataVar: what })];
  }

  private resolve<T extends object>(thing: T): T {
    if (!('$ref' in thing)) return thing;
    let found: unknown = this.document;
    for (const key of String(thing.$ref).split('/').slice(1)) found = (found as Record<string, unknown>)[key];
    return found as T;
  }

  /** From OpenAPI 3.0's dialect to JSON Schema. What it refers to is added when first met. */
  private convert(schema: unknown): unknown {
    if (Array.isArray(schema)) return schema.map((each) => this.convert(each));
    if (typeof schema !== 'object' || schema === null) return schema;
    if ('$ref' in schema) {
      const name = String(schema.$ref).replace(/.*\//, '');
      if (!this.added.has(name)) {
        this.added.add(name);
        this.ajv.addSchema(this.convert(this.resolve(schema)) as object, name);
      }
      return { $ref: name };
    }
    const { nullable, example: _, discriminator: __, ...rest } = schema as Record<string, unknown>;
    const converted = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, this.convert(value)]));
    return nullable ? { anyOf: [converted, { type: 'null' }] } : converted;
  }
}

interface Graphql {
  buildClientSchema(introspection: unknown): unknown;
  graphql(options: object): Promise<{ errors?: Error[] }>;
}
let graphqlSchema: unknown;

/** Runs a query on GitHub's own schema, which refuses a wrong query and wrong data alike. */
export function runQuery({ query, variables }: { query?: string; variables?: object }, rootValue: object) {
  const load = createRequire(file);
  const { buildClientSchema, graphql } = load('graphql') as Graphql;
  graphqlSchema ??= buildClientSchema(load(join(folder, 'node_modules/@octokit/graphql-schema/schema.json')));
  return graphql({ schema: graphqlSchema, source: query, variableValues: variables, rootValue });
}
