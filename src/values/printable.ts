/**
 * For text from a file, a bank or a tampered row: it must not be able to start a line or steer a terminal. Half a
 * character is spelled out too, because PostgreSQL refuses JSON that holds one.
 */
export function printable(text: string): string {
  return text.replaceAll(
    /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
