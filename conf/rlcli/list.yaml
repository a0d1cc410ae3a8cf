defaults: [_self_, launch]
