openapi: 3.1.0
info:
  title: Countersign relay
  version: '1'
  description: |
    The API that a company's own backend offers, so that Countersign can pay from the company's account. relay.md is
    the guide.

    Every request is signed in the Standard Webhooks format. Only a 2xx answer with a `Payment` that repeats the
    order's id, amount, currency and payee account has an outcome. Countersign treats every other answer, and a
    timeout, as an unknown outcome. It follows no redirect and reads at most 256 KiB. Both sides ignore members that
    they don't know, except that every member of `terms` is signed.
servers:
  - url: http://127.0.0.1:8702/relay
    description: The sandbox's relay. Yours is `RELAY_URL`.
security:
  - standardWebhooks: []

paths:
  /payments:
    post:
      operationId: order
      summary: Make a payment, once for each id
      description: |
        Record the id durably before you move money. Answer a repeat with the payment that you have, and never pay it
        again. A resend has the same body and `webhook-id`, which is the order's `id`, and a new timestamp and signature.
        To refuse an order for good, record it and answer with the status `rejected`.
      parameters:
        - $ref: '#/components/parameters/Id'
        - $ref: '#/components/parameters/Timestamp'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Order' }
      responses:
        2XX: { $ref: '#/components/responses/Payment' }
        default: { $ref: '#/components/responses/Unknown' }

  /lookups:
    post:
      operationId: lookUp
      summary: Say where a payment stands
      description: It changes nothing. It is a POST so that the signature covers the id. Each has a new `webhook-id`.
      parameters:
        - $ref: '#/components/parameters/Id'
        - $ref: '#/components/parameters/Timestamp'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [type, id]
              properties:
                type: { const: payment.lookup }
                id: { $ref: '#/components/schemas/PaymentId' }
      responses:
        2XX: { $ref: '#/components/responses/Payment' }
        '404':
          description: You have never recorded this id. Countersign may send the order again.
          content:
            application/json:
              schema:
                type: object
                required: [error]
                properties:
                  error: { const: payment_not_found }
        default: { $ref: '#/components/responses/Unknown' }

webhooks:
  paymentChanged:
    post:
      operationId: paymentChanged
      summary: Tell Countersign that a payment has changed
      description: |
        The backend posts this to `PUBLIC_URL/webhooks/relay`, signed with any one of `RELAY_SECRETS`. It only makes
        Countersign look the payment up. A return is noticed in no other way.
      parameters:
        - $ref: '#/components/parameters/Id'
        - $ref: '#/components/parameters/Timestamp'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [type, id]
              properties:
                type: { const: payment.changed }
                id: { $ref: '#/components/schemas/PaymentId' }
      responses:
        '204': { description: The signature is good. An unknown id or type gets this answer too. }
        '400':
          {
            description: 'The signature is wrong, its timestamp is over 5 minutes off, or the body is not JSON.',
          }
        default: { description: 'Sign it anew, and send it again later.' }

components:
  securitySchemes:
    standardWebhooks:
      type: apiKey
      in: header
      name: webhook-signature
      description: |
        One `v1,<base64>` for each secret, separated by spaces: the HMAC-SHA256 of
        `<webhook-id>.<webhook-timestamp>.<body>`, keyed with the base64-decoded part of the secret after `whsec_`.

  parameters:
    Id:
      name: webhook-id
      in: header
      required: true
      schema: { type: string, pattern: '^[^.]+$' }
    Timestamp:
      name: webhook-timestamp
      in: header
      required: true
      description: Seconds since 1970. Refuse one that is more than 5 minutes from your clock.
      schema: { type: string, pattern: '^\d+$' }

  responses:
    Payment:
      description: The payment as it stands.
      content:
        application/json:
          schema: { $ref: '#/components/schemas/Payment' }
    Unknown:
      description: The outcome is unknown, whatever the status and the body. Use 401 for a wrong signature.

  schemas:
    PaymentId: { type: string, pattern: '^auth_[0-9a-f]{32}$' }
    Amount:
      type: string
      pattern: '^\d+(\.\d+)?$'
      description: In major units, with exactly the currency's decimals, such as `12.50` for EUR and `1000` for JPY.
    Currency: { type: string, pattern: '^[A-Z]{3}$' }
    Day: { type: string, format: date }
    Reference: { type: string, pattern: '^[!-~][ -~]{0,139}$' }
    Base64Url: { type: string, pattern: '^[A-Za-z0-9_-]+$' }
    Hash: { type: string, pattern: '^[A-Za-z0-9_-]{43}$' }

    Order:
      type: object
      required: [type, id, end_to_end_id, pay_on, origin, terms, confirmation, approval]
      properties:
        type: { const: payment.order }
        id: { $ref: '#/components/schemas/PaymentId' }
        end_to_end_id:
          type: string
          pattern: '^[0-9A-F]{32}$'
          description: The id's hex digits, in upper case. Give it to the bank, so that it comes back on the statement.
        pay_on:
          $ref: '#/components/schemas/Day'
          description: The day of the first send, in the account's zone. It is never in the future, so pay at once.
        origin:
          type: string
          description: Where the passkeys signed. Check against your own copy of it, never against this.
        terms: { $ref: '#/components/schemas/Terms' }
        confirmation: { $ref: '#/components/schemas/Signature' }
        approval:
          anyOf: [{ $ref: '#/components/schemas/Signature' }, { type: 'null' }]

    Terms:
      type: object
      description: What the passkeys signed, alone or as a line of a run. Pay from these values and no others.
      required:
        [
          id,
          kind,
          principal,
          client,
          provider,
          amount,
          currency,
          payee,
          reference,
          external_id,
          from_account,
          execute_on,
          second_approval,
        ]
      properties:
        id: { $ref: '#/components/schemas/PaymentId' }
        kind: { const: transfer }
        principal: { $ref: '#/components/schemas/Identity' }
        client: { type: string, description: The agent client that asked. }
        provider: { const: relay }
        amount: { $ref: '#/components/schemas/Amount' }
        currency: { $ref: '#/components/schemas/Currency' }
        payee:
          type: object
          description: It has either `iban` or `account`.
          required: [name]
          properties:
            name: { type: string }
            iban: { type: string }
            account: { $ref: '#/components/schemas/LocalAccount' }
            bic: { type: string }
            address:
              type: object
              required: [town, country]
              properties:
                street: { type: string }
                building: { type: string }
                postcode: { type: string }
                town: { type: string }
                country: { type: string }
        reference: { type: [string, 'null'], description: Free text for the payee. }
        creditor_reference:
          type: string
          description: A structured reference. If your bank has no field for it, put it before `reference`, with a space.
        external_id: { type: [string, 'null'], description: The invoice number. }
        instalment: { type: integer, minimum: 2 }
        repeat_of: { type: [string, 'null'] }
        card: { type: 'null' }
        from_account: { $ref: '#/components/schemas/SourceAccount' }
        execute_on:
          description: The first day on which it may be paid, or null for at once.
          anyOf: [{ $ref: '#/components/schemas/Day' }, { type: 'null' }]
        second_approval:
          type: boolean
          description: Whether the order must have an `approval`. A line must also have one if its run's terms say so.
        run_id:
          $ref: '#/components/schemas/PaymentId'
          description: Only for a line of a payment run. Each signature then has `run`.

    RunTerms:
      type: object
      description: What one passkey signed for a run. Every member is signed. receipts.md defines the last four.
      required:
        [
          id,
          kind,
          principal,
          client,
          provider,
          from_account,
          label,
          count,
          totals,
          lines_root,
          second_approval,
        ]
      properties:
        id: { $ref: '#/components/schemas/PaymentId' }
        kind: { const: run }
        principal: { $ref: '#/components/schemas/Identity' }
        client: { type: string }
        provider: { const: relay }
        from_account: { $ref: '#/components/schemas/SourceAccount' }
        label: { type: [string, 'null'] }
        count: { type: integer, minimum: 1 }
        totals:
          type: array
          items:
            type: object
            required: [amount, currency]
            properties:
              amount: { $ref: '#/components/schemas/Amount' }
              currency: { $ref: '#/components/schemas/Currency' }
            additionalProperties: false
        lines_root: { $ref: '#/components/schemas/Hash' }
        second_approval: { type: boolean }

    SourceAccount:
      type: object
      description: The policy's account.
      required: [id, name, time_zone]
      properties:
        id: { type: string }
        name: { type: string }
        time_zone: { type: string }
        holder: { type: string }
        iban: { type: string }
        account: { $ref: '#/components/schemas/LocalAccount' }
        bic: { type: string }

    LocalAccount:
      type: object
      required: [country, bank_code, number]
      properties:
        country: { type: string }
        bank_code: { type: string }
        number: { type: string }
        type:
          enum: [checking, savings]
          description: Only for a payee whose type was given.

    Identity:
      type: object
      required: [issuer, subject]
      properties:
        issuer: { type: string }
        subject: { type: string }

    Signature:
      type: object
      description: A WebAuthn assertion over the terms, or for a line over `run.terms`, as in a receipt.
      required: [signer, kind, purpose, nonce, public_key, authenticator_data, client_data_json, signature]
      properties:
        signer:
          $ref: '#/components/schemas/Identity'
          description: Whose passkey Countersign says it is. No passkey signs this.
        kind: { enum: [passkey, secure_payment_confirmation] }
        purpose: { enum: [authorize, approve] }
        nonce: { $ref: '#/components/schemas/Base64Url' }
        public_key:
          type: object
          description: A JWK. Its RFC 7638 thumbprint is the passkey's fingerprint.
          required: [kty, alg]
          properties:
            kty: { enum: [EC, OKP, RSA] }
            alg: { enum: [ES256, EdDSA, RS256] }
          additionalProperties: { type: string }
        authenticator_data: { $ref: '#/components/schemas/Base64Url' }
        client_data_json: { $ref: '#/components/schemas/Base64Url' }
        signature: { $ref: '#/components/schemas/Base64Url' }
        run:
          type: object
          description: Present exactly if the terms have `run_id`. It proves that the signature covers this line.
          required: [terms, index, path]
          properties:
            terms: { $ref: '#/components/schemas/RunTerms' }
            index: { type: integer, minimum: 0 }
            path:
              type: array
              description: The RFC 9162 inclusion proof of the line's terms, from the leaf up.
              items: { $ref: '#/components/schemas/Hash' }

    Payment:
      type: object
      description: Give the first four members from your own record of the payment. An optional member may be null.
      required: [id, amount, currency, payee_account, status]
      properties:
        id: { $ref: '#/components/schemas/PaymentId' }
        amount: { $ref: '#/components/schemas/Amount' }
        currency: { $ref: '#/components/schemas/Currency' }
        payee_account:
          { type: string, description: "The payee's `iban`, or the `number` of their `account`." }
        status:
          enum: [accepted, settled, rejected]
          description: |
            `accepted` means that the bank has it and has not decided. `settled` and `rejected` are final. `rejected`
            promises that no money has moved for this id, and that none will.
        reason:
          type: [string, 'null']
          description: With `rejected`. Countersign knows `insufficient_funds` and `payee_account_invalid`.
        provider_reference:
          description: The bank's reference. The default is the end-to-end id.
          anyOf: [{ $ref: '#/components/schemas/Reference' }, { type: 'null' }]
        booking_date:
          anyOf: [{ $ref: '#/components/schemas/Day' }, { type: 'null' }]
        returns:
          type: [array, 'null']
          description: All that has come back since it settled, oldest first. The status stays `settled`.
          items:
            type: object
            required: [reference, amount, booking_date]
            properties:
              reference:
                $ref: '#/components/schemas/Reference'
                description: Never changes. Countersign records each reference once.
              amount: { $ref: '#/components/schemas/Amount' }
              booking_date: { $ref: '#/components/schemas/Day' }
