type Variables = Readonly<Record<string, string | undefined>>;

/** Whether OpenTelemetry's variables name a collector. To them an empty one is as good as unset. */
export function namesCollector(env: Variables): boolean {
  return Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() || env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim());
}

/** The variable that turns traces off although a collector is named, if one does. */
export function tracesOffBy(env: Variables): string | undefined {
  if (env.OTEL_SDK_DISABLED?.trim().toLowerCase() === 'true') return 'OTEL_SDK_DISABLED';
  const exporters = env.OTEL_TRACES_EXPORTER?.trim() || 'otlp';
  return /(^|,)\s*otlp\s*(,|$)/i.test(exporters) ? undefined : 'OTEL_TRACES_EXPORTER';
}

export function isTracing(env: Variables): boolean {
  return namesCollector(env) && tracesOffBy(env) === undefined;
}
