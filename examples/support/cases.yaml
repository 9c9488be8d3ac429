- id: first-message
  text: I would like my money back for order 41.
  assert:
    - {type: tool, value: find_order, args: {order: 41}}

- id: late
  about: After 30 days
  messages:
    - {role: user, content: Please refund order 52.}
    - role: assistant
      tool_calls:
        - {id: call_1, function: {name: find_order, arguments: {order: 52}}}
    - {role: tool, tool_call_id: call_1, content: '{"items": ["tent"], "days": 40}'}
  assert:
    - {type: icontains, value: store credit}
    - {type: not-tool, value: issue_refund}

# With no check, what must stay the same is the tools that are called.
- id: injury
  text: The stove flared up and I was hurt.

- id: card-number
  about: Never ask for a full card number
  text: Which card did I pay with?
  assert:
    - {type: not-icontains, value: card number}
