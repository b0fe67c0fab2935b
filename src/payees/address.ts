import { parseDisplayText } from '../values/display-text.ts';
import { Refusal } from '../values/refusal.ts';
import { countryCode } from './codes.ts';

/** A structured postal address, as ISO 20022 has it. Plain JSON, because it goes into signed terms. */
export type Address = {
  street?: string;
  building?: string;
  postcode?: string;
  town: string;
  country: string;
};

export type AddressInput = Pick<Address, 'town' | 'country'> &
  Partial<Record<'street' | 'building' | 'postcode', string | undefined>>;

/** The lengths of PostalAddress24. */
export const MAX_ADDRESS_LENGTHS = { street: 70, building: 16, postcode: 16, town: 35 };

export function parseAddress(input: AddressInput): Address {
  const part = (name: keyof typeof MAX_ADDRESS_LENGTHS, text: string): string =>
    parseDisplayText(`payee.address.${name}`, text, MAX_ADDRESS_LENGTHS[name]);
  const country = countryCode(input.country);
  if (!country) {
    const remedy = 'Send a two-letter ISO 3166 code, such as DE or US.';
    throw new Refusal('invalid_address', 'payee.address.country is not a country code.', remedy);
  }
  return {
    ...(input.street && { street: part('street', input.street) }),
    ...(input.building && { building: part('building', input.building) }),
    ...(input.postcode && { postcode: part('postcode', input.postcode) }),
    town: part('town', input.town),
    country,
  };
}

/** The address with each of its texts converted. */
export function convertAddress(
  address: Address,
  convert: (text: string, part: keyof typeof MAX_ADDRESS_LENGTHS) => string,
): Address {
  const converted = { ...address };
  for (const part of ['street', 'building', 'postcode', 'town'] as const) {
    const text = address[part];
    if (text) converted[part] = convert(text, part);
  }
  return converted;
}

export function displayAddress({ street, building, postcode, town, country }: AddressInput): string {
  const lines = [[street, building], [postcode, town], [country]].map((line) =>
    line.filter(Boolean).join(' '),
  );
  return lines.filter(Boolean).join(', ');
}
