import { onAction } from './common/actions.ts';
import { reloadOnChange } from './common/follow.ts';
import { createFirstPasskey, signAt } from './common/passkey.ts';

const { path = '', shows, shown } = document.querySelector<HTMLElement>('[data-path]')?.dataset ?? {};
const clock = document.querySelector<HTMLElement>('[data-seconds-left]');

onAction('create-passkey', createFirstPasskey);
onAction('confirm', () => signAt(path, { shown }));
reloadOnChange(`${path}/status`, shows, { isUrgent: shows?.startsWith('in_progress') ?? false });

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
