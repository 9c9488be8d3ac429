- id: ferry
  text: When does the last ferry to Skelby leave?
  passages:
    - The ferry to Skelby takes cars and bicycles.
    - The last ferry to Skelby leaves at midnight.
    - Tickets are sold at the harbour office.
  expected: midnight

- id: grass
  text: What colour is grass?
  passages:
    - The grass on the common is cut in June.
    - Dogs must be kept on a lead.
  expected: green

- id: flag
  text: Which animal is on the flag of Skelby?
  passages:
    - Skelby has four hundred inhabitants.
    - The island is known for its sheep.
  expected: puffin
