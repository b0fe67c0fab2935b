import { isBusy, onAction } from './shared/actions.ts';
import { createFirstPasskey, signAt } from './shared/passkey.ts';

const { path = '', status } = document.querySelector<HTMLElement>('[data-path]')?.dataset ?? {};
// A payment's outcome is usually moments away.
const POLL_MS = status === 'processing' ? 1000 : 3000;
const clock = document.querySelector<HTMLElement>('[data-seconds-left]');

onAction('create-passkey', createFirstPasskey);
onAction('confirm', () => signAt(path));

if (clock) {
  // Counted from the server's figure, because the device's own time may be wrong.
  const endsAtMs = Date.now() + Number(clock.dataset.secondsLeft) * 1000;
  const tick = (): void => {
    const seconds = Math.max(0, Math.round((endsAtMs - Date.now()) / 1000));
    if (seconds < 3600) clock.textContent = `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  };
  tick();
  setInterval(tick, 1000);
}

async function followStatus(): Promise<void> {
  if (document.hidden || isBusy()) return;
  const response = await fetch(`${path}/status`, { headers: { accept: 'application/json' } });
  if (!response.ok) return;
  const current = (await response.json()) as { status: string };
  // A visit to the provider in another tab leaves this page's buttons as good as they were.
  if (current.status !== status && current.status !== 'at_provider' && !isBusy()) location.replace(path);
}

setInterval(() => void followStatus().catch(() => {}), POLL_MS);
