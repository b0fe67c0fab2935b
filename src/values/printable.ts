/**
 * For text from a file or a tampered row: it must not be able to start a line or steer a terminal. Half a
 * character, as a cut may leave, is escaped too, because PostgreSQL refuses it in JSON.
 */
export function printable(text: string): string {
  return text.replaceAll(
    /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
