framework:
    secret: only-for-tests
    router:
        utf8: true

services:
    _defaults:
        autowire: true
        autoconfigure: true

    App\:
        resource: ../../src/
        exclude: ../../src/Kernel.php

    Doctrine\DBAL\Connection:
        factory: [Doctrine\DBAL\DriverManager, getConnection]
        arguments: [{ url: '%env(DATABASE_URL)%' }]

    # As the manual advises. By default it keeps only errors.
    logger:
        class: Symfony\Component\HttpKernel\Log\Logger
        arguments: [warning]
