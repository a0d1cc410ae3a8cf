defaults: [_self_, launch]

port: 5000      # on 127.0.0.1
