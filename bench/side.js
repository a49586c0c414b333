// Runs one side of one workload in a process of its own, and prints what it measured as JSON.
const [side, workload, options] = process.argv.slice(2);
const measured = await (await import(`./sides/${side}.js`))[workload](JSON.parse(options));
process.stdout.write(JSON.stringify(measured), () => process.exit());
