/** A private moto, the AWS emulator. Tests reach it through the test cloud, which corrects it. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { awsEnvironment, withoutOutsideSettings } from './environment.ts';
import { imageCatalogue } from './images.ts';
import { freePort, launch, run, type Server } from './processes.ts';
import {
  fetched,
  fromCondaForge,
  onPath,
  present,
  type Source,
  startFirst,
  TOOLS_FOLDER,
} from './programs.ts';

const VERSIONS = '>=5.1.22,<6';
const ADVICE =
  "moto could not be started. Install it (pip install 'moto[server]'), or install micromamba, conda, uv or " +
  'Python so that it can be fetched, or set DIBS_TEST_MOTO to the path of moto_server.';

const SETTINGS = {
  // Each account pays for these at its first call to IAM or AssumeRole.
  MOTO_IAM_LOAD_MANAGED_POLICIES: 'true',
  MOTO_ECS_SERVICE_RUNNING: '1',
  MOTO_ACM_VALIDATION_WAIT: '0',
  PYTHONPATH: fileURLToPath(new URL('before-moto', import.meta.url)),
  PYTHONDONTWRITEBYTECODE: '1',
};

export interface MotoOptions {
  /** Its `MOTO_…` variables. */
  settings?: Readonly<Record<string, string>>;
}

export interface Moto {
  readonly url: string;
  log(): string;
  /** Moto keeps everything in memory, so this forgets every account. */
  stop(): Promise<void>;
  /** Starts it again, empty, on the same port. */
  restart(): Promise<void>;
  close(): Promise<void>;
}

export async function startMoto(options: MotoOptions = {}): Promise<Moto> {
  const named = process.env.DIBS_TEST_MOTO;
  return startFirst(named ? [async () => named] : findSources(), (path) => startFrom(path, options), ADVICE);
}

function findSources(): Source[] {
  const prefix = join(TOOLS_FOLDER, 'moto');
  const program = join('bin', 'moto_server');
  const python = join(prefix, 'bin', 'python');
  const packages = [`moto[server]${VERSIONS}`];
  const withUv = fetched(prefix, program, async () => {
    await run('uv', ['venv', prefix]);
    await run('uv', ['pip', 'install', '--python', python, ...packages]);
  });
  const withPip = fetched(prefix, program, async () => {
    await run('python3', ['-m', 'venv', prefix]);
    await run(python, ['-m', 'pip', 'install', ...packages]);
  });
  return [
    ...present([join(prefix, program), ...onPath('moto_server')]),
    ...(onPath('uv').length > 0 ? [withUv] : []),
    ...fromCondaForge(prefix, program, [`moto${VERSIONS}`, 'flask', 'flask-cors']),
    ...(onPath('python3').length > 0 ? [withPip] : []),
  ];
}

/** Moto loads a service on its first call, and only then shows whether it can. */
async function askEc2(url: string): Promise<Response> {
  return fetch(url, {
    method: 'POST',
    headers: { authorization: 'AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/ec2/aws4_request' },
    body: new URLSearchParams({ Action: 'DescribeRegions', Version: '2016-11-15' }),
    signal: AbortSignal.timeout(120_000),
  });
}

/** An invoked function then answers without being run. */
function doWithoutDocker(url: string): Promise<Response> {
  const body = JSON.stringify({ lambda: { use_docker: false }, batch: { use_docker: false } });
  const headers = { 'content-type': 'application/json' };
  return fetch(`${url}/moto-api/config`, { method: 'POST', headers, body });
}

async function startFrom(program: string, options: MotoOptions): Promise<Moto> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const start = async (): Promise<Server> => {
    const folder = mkdtempSync(join(tmpdir(), 'dibs-moto-'));
    const MOTO_AMIS_PATH = join(folder, 'images.json');
    writeFileSync(MOTO_AMIS_PATH, imageCatalogue());
    const env = {
      ...withoutOutsideSettings(process.env),
      ...awsEnvironment(url),
      ...SETTINGS,
      MOTO_AMIS_PATH,
      ...options.settings,
    };
    const args = ['-H', '127.0.0.1', '-p', String(port)];
    const probe = (): Promise<unknown> => doWithoutDocker(url).then(() => askEc2(url));
    return launch(program, args, { env, probe, lastResort: 'SIGKILL' }).finally(() =>
      rmSync(folder, { recursive: true }),
    );
  };

  let server = await start();
  const stop = async (): Promise<void> => {
    await server.end('SIGKILL');
    if (process.env.DIBS_TEST_MOTO_LOG) console.error(server.output().replace(/^127\.0\.0\.1 - .*\n/gm, ''));
  };
  if (!(await askEc2(url)).ok) {
    await stop();
    throw new Error(`${program} does not serve EC2: ${server.output().slice(-1500)}`);
  }
  const restart = async (): Promise<void> => {
    await stop();
    server = await start();
  };
  return { url, log: () => server.output(), stop, restart, close: stop };
}
