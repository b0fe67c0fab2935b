import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { calculateJwkThumbprint } from 'jose';
import { returnUrl } from '../authorizations/core.ts';
import { describeSettings, type Described } from '../config/reference.ts';
import { settingsSchema } from '../config/settings.ts';
import { resourceOf } from '../mcp/http/resource.ts';
import { SIGN_IN_CALLBACK } from '../pages/sign-in.ts';
import { packagePath } from '../values/package-path.ts';

const ENV_FILE = 'countersign.env';
const PUBLIC_KEY_FILE = 'bank-public-key.json';

/** These have a default that few deployments keep. */
const WORTH_A_LOOK = ['OIDC_PRESET', 'RELAY_NAME', 'BANK_NAME', 'BANK_CURRENCIES'];

export async function init(directory: string, { publicUrl }: { publicUrl: string }): Promise<void> {
  const parsed = settingsSchema.shape.PUBLIC_URL.safeParse(
    publicUrl.includes('://') ? publicUrl : `https://${publicUrl}`,
  );
  if (!parsed.success) throw new Error(`--public-url ${parsed.error.issues[0]?.message}.`);
  const origin = parsed.data;

  const { d, ...bankKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
    format: 'jwk',
  });
  const publicKey = { ...bankKey, kid: await calculateJwkThumbprint(bankKey), alg: 'ES256', use: 'sig' };
  const newKey = (): string => randomBytes(32).toString('base64');
  const files: [name: string, mode: number, text: string][] = [
    ['secrets/encryption-keys', 0o600, newKey()],
    ['secrets/signing-keys', 0o600, newKey()],
    ['secrets/webhook-secrets', 0o600, `whsec_${newKey()}`],
    ['secrets/relay-secrets', 0o600, `whsec_${newKey()}`],
    ['secrets/bank-private-key.json', 0o600, JSON.stringify({ ...publicKey, d })],
    [PUBLIC_KEY_FILE, 0o644, JSON.stringify({ keys: [publicKey] })],
    ['policy.yaml', 0o644, readFileSync(packagePath('templates/init/policy.yaml'), 'utf8')],
    [ENV_FILE, 0o600, envFile(origin)],
  ];

  const paths = files.map(([name]) => join(directory, name));
  const taken = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new Error(
      `Nothing was written, because init never overwrites. Name another directory. These exist:\n  ${taken.join('\n  ')}`,
    );
  }
  mkdirSync(directory, { recursive: true });
  mkdirSync(join(directory, 'secrets'), { recursive: true, mode: 0o700 });
  for (const [name, mode, text] of files) {
    writeFileSync(join(directory, name), `${text.trimEnd()}\n`, { mode, flag: 'wx' });
  }
  console.log(`Wrote:\n  ${paths.join('\n  ')}\n${nextSteps(origin, directory, publicKey)}`);
}

function envFile(origin: string): string {
  const filledIn = [
    `PUBLIC_URL=${origin}`,
    'TRUSTED_PROXIES=127.0.0.1',
    'POLICY_FILE=policy.yaml',
    'ENCRYPTION_KEYS_FILE=secrets/encryption-keys',
    'SIGNING_KEYS_FILE=secrets/signing-keys',
    'WEBHOOK_SECRETS_FILE=secrets/webhook-secrets',
    '# RELAY_SECRETS_FILE=secrets/relay-secrets',
    '# BANK_PRIVATE_KEY_FILE=secrets/bank-private-key.json',
  ];
  function linesFor({ name, description, isRequired, defaultValue }: Described): string[] {
    const line = filledIn.find((one) => new RegExp(`^(# )?${name}(_FILE)?=`).test(one));
    const isRefinement = defaultValue !== undefined || /^(OIDC|AGENT)_/.test(name);
    if (!line && !isRequired && isRefinement && !WORTH_A_LOOK.includes(name)) return [];
    return [
      `# ${description.replaceAll('`', '').replaceAll(/\[.+?\]\((.+?)\)/g, 'docs/$1')}`,
      line ?? `${isRequired ? '' : '# '}${name}=${defaultValue ?? ''}`,
    ];
  }

  const sections = [...describeSettings()].flatMap(([title, settings]) => {
    const lines = settings.flatMap(linesFor);
    return lines.length > 0 ? ['', `### ${title}`, ...lines] : [];
  });
  return [
    '# Fill in the empty values, and turn on a provider. Put a value that holds # in quotes.',
    '# An account with provider: bank-file in the policy needs no provider’s settings.',
    '# NAME_FILE=path reads a value from a file. Every setting is in Countersign’s docs/settings.md.',
    ...sections,
  ].join('\n');
}

function nextSteps(origin: string, directory: string, publicKey: object): string {
  const file = join(directory, ENV_FILE);
  const argument = /^[\w./-]+$/.test(file) ? file : `"${file}"`;
  return `
Next:
1. At your identity provider, register a confidential client and an API (docs/identity.md).
     Redirect URI   ${origin}${SIGN_IN_CALLBACK}
     Audience       ${resourceOf(origin)}
     Scopes         payments:read payments:write
   To rehearse on this machine without one, see docs/deployment.md#rehearse-on-one-machine.
2. Choose who moves the money.
   For files that you upload to your bank, uncomment the account in policy.yaml, with
   provider: bank-file. It needs no setting (docs/bank-files.md).
   Or for Revolut Business or Increase, follow docs/bank-apis.md.
   Or for your own backend, give it the relay's secret, set RELAY_URL and RELAY_SECRETS_FILE,
   and uncomment the account as it is (docs/relay.md).
     Secret         ${join(directory, 'secrets', 'relay-secrets')}
     Webhook        ${origin}/webhooks/relay
   Or at Stripe, add a webhook endpoint (docs/stripe.md).
     Endpoint       ${origin}/webhooks/stripe
   Or at your bank, register a client with this key, which is also in ${PUBLIC_KEY_FILE}.
     Redirect URI   ${returnUrl(origin, 'bank')}
     Public key     ${JSON.stringify(publicKey)}
3. Fill in ${file}, and set your limits in policy.yaml.
4. Back up ${join(directory, 'secrets')}. Without those keys, a database backup is of little use.
5. countersign doctor --env-file ${argument}
6. countersign serve --env-file ${argument}, behind a TLS proxy (docs/deployment.md).
7. For a company account, add its payers (docs/accounts.md).`;
}
